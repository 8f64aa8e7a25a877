{# Derives the changes of `day`, given those of all days up to `newest`, the loaded day before it. #}
{% set today %}(SELECT * FROM {{ schema }}.records WHERE _day = {{ day }}){% endset %}
{% set compared = columns | selectattr("is_tracked") | rejectattr("is_key") | list %}
{% macro identity(alias) -%}
    {% for column in columns if column.is_key %}{{ alias }}.{{ column.name }}, {% endfor %}{{ alias }}._url
{%- endmacro %}
{% macro differs(column) %}_o.{{ column.name }} IS DISTINCT FROM _n.{{ column.name }}{% endmacro %}
{# A field that either day did not have has not changed. #}
{% macro has_changed(column) -%}
    {% if column.plain_name not in fields -%}
        false
    {%- elif column.plain_name in irregular -%}
        {{ differs(column) }} AND _o._day IN (
            SELECT _day FROM {{ schema }}._days WHERE list_contains(fields, '{{ column.plain_name }}')
        )
    {%- else -%}
        {{ differs(column) }}
    {%- endif %}
{%- endmacro %}
{% from "macros.sql" import as_text %}

{% if is_first %}
{% set added = today ~ " AS _n" %}
{% else %}
{% set added = "(SELECT _n FROM _differences WHERE _o._day IS NULL)" %}

-- The one pass over both days. `_o` is a key's old row and `_n` its new one.
CREATE OR REPLACE TEMP TABLE _differences AS
SELECT _o, _n
FROM {{ today }} AS _n
FULL JOIN (
    SELECT {{ row }}, _final_url FROM {{ schema }}.records WHERE _day = {{ newest }}
    UNION ALL
    SELECT {{ row }}, _final_url FROM {{ schema }}._lapses
    SEMI JOIN {{ today }} USING ({{ key }})
    WHERE _back_on IS NULL AND _removed_on IS NULL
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
        CASE WHEN {{ has_changed(column) }} THEN {
            'name': '{{ column.plain_name }}',
            'was': {{ as_text("_o." ~ column.name, column.is_decimal) }},
            'became': {{ as_text("_n." ~ column.name, column.is_decimal) }}
        } END{{ "," if not loop.last }}
        {% endfor %}
    ]) AS _f
    FROM _differences
    WHERE _o._day IS NOT NULL AND _n._day IS NOT NULL
)
WHERE _f IS NOT NULL;

{% if irregular %}
INSERT INTO {{ schema }}._restated BY NAME
SELECT _n._day, {{ key_of("_n") }}
FROM _differences WHERE _o._day IS NOT NULL AND _n._day IS NOT NULL
AND NOT ({% for column in compared %}({{ has_changed(column) }}) OR {% endfor %}false);
{% endif %}
{% endif %}

{% if not is_first %}
UPDATE {{ schema }}._lapses AS _l SET _back_on = {{ day }}
FROM {{ today }} AS _n WHERE _l._back_on IS NULL AND {{ same_key("_l", "_n") }};

INSERT INTO {{ schema }}._lapses BY NAME
SELECT _o.*, {{ day }} AS _missed_on FROM _differences WHERE _n._day IS NULL;

{% if can_remove %}
{# Each absent key beside each of the last loaded days that it has to have been missing on. #}
{% set absent %}
    SELECT _l.*, _recent._day AS _on
    FROM (
        SELECT {{ identity("_w") }}, _w._day, greatest(_s._needs, {{ remove_after }}) AS _needs
        FROM {{ schema }}._lapses AS _w
        LEFT JOIN {{ schema }}._spared_keys AS _s ON _s._day = {{ day }} AND {{ same_key("_s", "_w") }}
        WHERE _w._back_on IS NULL AND _w._removed_on IS NULL
    ) AS _l
    JOIN (
        SELECT _day, row_number() OVER (ORDER BY _day DESC) AS _age
        FROM {{ schema }}._days WHERE _day <= {{ day }}
    ) AS _recent ON _recent._age <= _l._needs AND _recent._day > _l._day
{% endset %}
CREATE OR REPLACE TEMP TABLE _removals AS
SELECT {{ key }} FROM ({% include "statuses.sql" %})
WHERE _status = 'missing' GROUP BY {{ key }}, _needs HAVING count(*) = _needs;

UPDATE {{ schema }}._lapses AS _l SET _removed_on = {{ day }}
FROM _removals AS _r WHERE _l._back_on IS NULL AND {{ same_key("_l", "_r") }};

INSERT INTO {{ schema }}.changes BY NAME
SELECT _d._day, {{ identity("_m") }}, _d.started_at AS _fetched_at, 'removed' AS _change
FROM {{ schema }}._lapses AS _m JOIN {{ schema }}._days AS _d ON _d._day = _m._removed_on
WHERE _m._removed_on = {{ day }};
{% endif %}
{% endif %}
