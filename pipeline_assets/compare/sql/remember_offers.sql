CREATE OR REPLACE TABLE {{ schema }}._watched AS
FROM _now
UNION ALL
FROM {{ schema }}._watched
SEMI JOIN (FROM {{ schema }}.offers WHERE _day = {{ day }}) USING (product, source)
ANTI JOIN _now USING (product, source);
