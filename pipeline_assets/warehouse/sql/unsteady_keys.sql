DELETE FROM {{ schema }}._unsteady_keys WHERE _day >= {{ day }};

INSERT INTO {{ schema }}._unsteady_keys
SELECT DISTINCT _day, {{ key }}
FROM (FROM {{ schema }}._other_rows WHERE _day >= {{ day }}) AS _o
ANTI JOIN (FROM {{ schema }}.records WHERE _day >= {{ day }}) AS _r
ON _o._day = _r._day AND {{ same_key("_o", "_r") }}
{% for column in columns if column.is_tracked and not column.is_key %}
    AND _o.{{ column.name }} IS NOT DISTINCT FROM _r.{{ column.name }}
{% endfor %};
