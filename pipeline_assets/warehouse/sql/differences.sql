{# How the rows of `after` differ from those of `before`. Both have a `_status`, as `latest` has. #}
{% from "macros.sql" import as_text %}
{% macro differs(field) -%}
    {% if field.old.type == field.new.type -%}
        {{ field.old.value }} IS DISTINCT FROM {{ field.new.value }}
    {%- else -%}
        {{ as_text(field.old.value, field.old.is_decimal) }}
        IS DISTINCT FROM {{ as_text(field.new.value, field.new.is_decimal) }}
    {%- endif %}
{%- endmacro %}
CREATE OR REPLACE TEMP TABLE differences AS
WITH pairs AS MATERIALIZED (
    SELECT
        _o, _n,
        {% for name in naming %}coalesce(_n.{{ name | quoted }}, _o.{{ name | quoted }}) AS {{ name | quoted }}, {% endfor %}
        coalesce(_n._url, _o._url) AS _url,
        coalesce(_n._status NOT IN ('missing', 'removed') AND _n._fetched_at NOTNULL, false) AS _has_row
    FROM ({{ after }}) AS _n
    FULL JOIN (FROM ({{ before }}) WHERE _status NOT IN ('missing', 'removed')) AS _o
    ON {{ same_key("_n", "_o") }}
    WHERE _o._status IS DISTINCT FROM _n._status{% for field in fields %} OR {{ differs(field) }}{% endfor %}
)
{% set named %}{% for name in naming %}{{ name | quoted }}, {% endfor %}{% endset %}
SELECT
    {{ named }}
    CASE WHEN _o._status IS NULL THEN 'added' ELSE coalesce(_n._status, 'removed') END AS _change,
    CAST(NULL AS VARCHAR) AS _field, _field AS _old, _field AS _new, _url
FROM pairs
WHERE CASE WHEN _o._status IS NULL THEN _has_row ELSE _n._status IS DISTINCT FROM 'seen' END
AND _o._status IS DISTINCT FROM _n._status
{% for field in fields %}
UNION ALL
SELECT
    {{ named }} 'changed', '{{ field.name }}',
    {{ as_text(field.old.value, field.old.is_decimal) }},
    {{ as_text(field.new.value, field.new.is_decimal) }}, _url
FROM pairs WHERE _o._status IS NOT NULL AND _has_row AND {{ differs(field) }}
{% endfor %}
