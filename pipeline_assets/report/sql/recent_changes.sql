{# The week's changes, each with the `_kind` of list that it belongs in. #}
{% set currencies = [] %}
{% for price in prices %}{{ currencies.append(price ~ "_currency") or "" }}{% endfor %}
{% macro among(names) %}_field IN ({% for name in names %}'{{ name }}', {% endfor %}''){% endmacro %}
CREATE OR REPLACE TEMP TABLE _week AS
WITH _recent AS (
    FROM {{ schema }}.changes WHERE _day >= {{ since }}
),
{# A price that was empty for a while is compared with the last one that was not. #}
_refilled AS (
    SELECT {{ key }}, _day, _field,
        last_value(_old IGNORE NULLS) OVER (PARTITION BY {{ key }}, _field ORDER BY _day) AS _earlier
    FROM {{ schema }}.changes
    SEMI JOIN (FROM _recent WHERE _old IS NULL AND {{ among(prices + currencies) }}) USING ({{ key }}, _field)
),
_steps AS (
    SELECT {{ key }}, _day, _change, _field, _old, _new, coalesce(_old, _earlier) AS _before
    FROM _recent LEFT JOIN _refilled USING ({{ key }}, _day, _field)
),
{# Amounts in two currencies do not compare. #}
_converted AS (
    SELECT {{ key }}, _day, _field[:-length('_currency') - 1] AS _field, true AS _is_converted
    FROM _steps WHERE {{ among(currencies) }} AND _before != _new
)
SELECT {{ key }}, _day, _field, _old, _new, _before, CASE
    WHEN _change != 'changed' THEN _change
    WHEN {{ among(prices) }} AND _before != _new AND _is_converted IS NULL THEN 'moved'
    WHEN {{ among(currencies) }} AND (_before != _new) IS NOT true THEN 'implied'
    {% if stock %}
    WHEN _field = '{{ stock }}' AND _new IN (FROM _sold_out) THEN 'sold out'
    WHEN _field = '{{ stock }}' AND _old IN (FROM _sold_out) AND _new IS NOT NULL THEN 'restocked'
    {% endif %}
    ELSE 'other'
END AS _kind
FROM _steps LEFT JOIN _converted USING ({{ key }}, _day, _field)
