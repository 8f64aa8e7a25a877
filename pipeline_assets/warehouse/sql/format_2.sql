{# Brings a source's tables from format 1. No row changes: its days removed a key at once, and
   compared every column. #}
CREATE OR REPLACE TABLE {{ schema }}._days AS
SELECT
    *,
    1 AS remove_after,
    CAST([{% for column in columns %}'{{ column.plain_name }}', {% endfor %}] AS VARCHAR[]) AS fields,
    CAST(NULL AS VARCHAR) AS absences
FROM {{ schema }}._days;

{% if columns %}
ALTER TABLE {{ schema }}.records ADD COLUMN _final_url VARCHAR;

CREATE OR REPLACE TABLE {{ schema }}._lapses AS
SELECT
    _l.*,
    CAST(NULL AS VARCHAR) AS _final_url,
    CASE WHEN _b._day IS NULL OR _c._day < _b._day THEN _c._day END AS _removed_on,
    _b._day AS _back_on
FROM {{ schema }}._lapses AS _l
ASOF LEFT JOIN (
    SELECT {{ key }}, _day FROM {{ schema }}.records SEMI JOIN {{ schema }}._lapses USING ({{ key }})
) AS _b ON {{ same_key("_b", "_l") }} AND _l._day < _b._day
ASOF LEFT JOIN (SELECT {{ key }}, _day FROM {{ schema }}.changes WHERE _change = 'removed') AS _c
    ON {{ same_key("_c", "_l") }} AND _l._day < _c._day;

{% include "key_tables.sql" %}
{% endif %}
