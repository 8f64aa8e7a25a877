-- A waiting ALTER TABLE holds up every reader behind it.
SET LOCAL lock_timeout = '60s';
-- A deferred constraint would refuse the whole delivery at its end, in place of one row.
SET CONSTRAINTS ALL IMMEDIATE
