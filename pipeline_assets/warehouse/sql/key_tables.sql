-- The keys that a day could not see, and those that must be missing for longer than usual.
CREATE OR REPLACE TABLE {{ schema }}._spared_keys AS
SELECT _day, {{ key }}, '' AS _status, 0 AS _needs FROM {{ schema }}.records WHERE false;

-- Derived: the days on which a key's row gained or lost a field, which is no change.
CREATE OR REPLACE TABLE {{ schema }}._restated AS
SELECT _day, {{ key }} FROM {{ schema }}.records WHERE false;
