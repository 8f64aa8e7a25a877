-- Each loaded day's crawls that passed, with a digest of what `_other_rows` holds for them.
CREATE OR REPLACE TABLE {{ schema }}._passed_crawls (_day DATE, crawl VARCHAR, digest VARCHAR);

-- The rows of those that `records` does not show, less any that the crawl before had too.
CREATE OR REPLACE TABLE {{ schema }}._other_rows AS
SELECT *, '' AS _crawl FROM {{ schema }}.records WHERE false;

-- Derived: the keys with a row there whose values are not those in `records`.
CREATE OR REPLACE TABLE {{ schema }}._unsteady_keys AS
SELECT _day, {{ key }} FROM {{ schema }}.records WHERE false;
