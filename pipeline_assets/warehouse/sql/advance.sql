{# Derives the changes of `day`, given those of all days up to `newest`, the loaded day before it. #}
{% set today %}(SELECT * FROM {{ schema }}.records WHERE _day = {{ day }}){% endset %}
{% set compared = columns | selectattr("is_tracked") | rejectattr("is_key") | list %}
{% macro identity(alias) -%}
    {% for column in columns if column.is_key %}{{ alias }}.{{ column.name }}, {% endfor %}{{ alias }}._url
{%- endmacro %}
{% macro differs(column) %}_o.{{ column.name }} IS DISTINCT FROM _n.{{ column.name }}{% endmacro %}
{% macro text(alias, column) -%}
    {% if column.is_decimal -%}
        regexp_replace(CAST({{ alias }}.{{ column.name }} AS VARCHAR), '\.?0+$', '')
    {%- else -%}
        CAST({{ alias }}.{{ column.name }} AS VARCHAR)
    {%- endif %}
{%- endmacro %}

{% if is_first %}
{% set added = today ~ " AS _n" %}
{% else %}
{% set added = "(SELECT _n FROM _differences WHERE _o._day IS NULL)" %}
{% set lapses %}({% include "open_lapses.sql" %}){% endset %}

-- The one pass over both days. `_o` is a key's old row and `_n` its new one.
CREATE OR REPLACE TEMP TABLE _differences AS
SELECT _o, _n
FROM {{ today }} AS _n
FULL JOIN (
    SELECT {{ row }} FROM ({% include "sightings.sql" %}) WHERE NOT _removed
) AS _o ON {{ same_key("_n", "_o") }}
WHERE _o._day IS NULL OR _n._day IS NULL{% for column in compared %} OR {{ differs(column) }}{% endfor %};
{% endif %}

INSERT INTO {{ schema }}.changes BY NAME
SELECT _n._day, {{ identity("_n") }}, _n._fetched_at, 'added' AS _change FROM {{ added }};

{% if compared and not is_first %}
INSERT INTO {{ schema }}.changes BY NAME
SELECT * EXCLUDE (_f), 'changed' AS _change, _f.name AS _field, _f.was AS _old, _f.became AS _new
FROM (
    SELECT _n._day, {{ identity("_n") }}, _n._fetched_at, unnest([
        {% for column in compared %}
        CASE WHEN {{ differs(column) }} THEN {
            'name': '{{ column.plain_name }}',
            'was': {{ text("_o", column) }},
            'became': {{ text("_n", column) }}
        } END{{ "," if not loop.last }}
        {% endfor %}
    ]) AS _f
    FROM _differences
    WHERE _o._day IS NOT NULL AND _n._day IS NOT NULL
)
WHERE _f IS NOT NULL;
{% endif %}

{% if not is_first %}
{% set missing = "(SELECT _o.* FROM _differences WHERE _n._day IS NULL) AS _m" %}
{% if can_remove %}
INSERT INTO {{ schema }}.changes BY NAME
SELECT _d._day, {{ identity("_m") }}, _d.started_at AS _fetched_at, 'removed' AS _change
FROM {{ missing }}
JOIN {{ schema }}._days AS _d ON _d._day = {{ day }}
WHERE _m._url NOT IN (SELECT _url FROM {{ schema }}._failed_urls WHERE _day = {{ day }})
AND NOT EXISTS (
    SELECT 1 FROM {{ schema }}._rejected_keys AS _k
    WHERE _k._day = {{ day }} AND {{ same_key("_k", "_m") }}
);
{% endif %}

INSERT INTO {{ schema }}._lapses BY NAME
SELECT *, {{ day }} AS _missed_on FROM {{ missing }} WHERE _day = {{ newest }};
{% endif %}
