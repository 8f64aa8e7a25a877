-- No primary keys: they triple the time of a load, and parsing has already made the keys unique.
{% for table in ["records", "_lapses", "changes", "_failed_urls", "_rejected_keys"] %}
DROP TABLE IF EXISTS {{ schema }}.{{ table }};
{% endfor %}
DELETE FROM {{ schema }}._days;

{% macro compression(name) %}{{ "USING COMPRESSION fsst" if name in unrepeated }}{% endmacro %}
CREATE TABLE {{ schema }}.records (
    {% for column in columns %}
    {{ column.name }} {{ column.type }} {{ compression(column.plain_name) }},
    {% endfor %}
    _day DATE, _url VARCHAR {{ compression("_url") }}, _fetched_at TIMESTAMP,
    _final_url VARCHAR {{ compression("_final_url") }}
);

{% include "key_tables.sql" %}

{% include "observation_tables.sql" %}

-- What else a day could not see. A key on one of these URLs, or among these keys, is not missing.
CREATE TABLE {{ schema }}._failed_urls (_day DATE, _url VARCHAR);
CREATE TABLE {{ schema }}._rejected_keys AS SELECT _day, {{ key }} FROM {{ schema }}.records;

-- The next two are derived from the tables above, a day at a time, by advance.sql.
CREATE TABLE {{ schema }}.changes (
    _day DATE, {% for column in columns if column.is_key %}{{ column.name }} {{ column.type }}, {% endfor %}
    _change VARCHAR, _field VARCHAR, _old VARCHAR, _new VARCHAR, _url VARCHAR, _fetched_at TIMESTAMP
);

-- The last row of a key before a day that lacks it.
CREATE TABLE {{ schema }}._lapses AS
SELECT *, _day AS _missed_on, _day AS _removed_on, _day AS _back_on FROM {{ schema }}.records;
