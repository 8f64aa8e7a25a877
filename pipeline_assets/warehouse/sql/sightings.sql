{# Each key's last row up to the day `newest`, and its status then, without reading earlier days. -#}
SELECT {{ row }}, _final_url, 'seen' AS _status
FROM {{ schema }}.records
WHERE _day = {{ newest }}
UNION ALL
SELECT {{ row }}, _final_url, CASE WHEN _removed_on <= _on THEN 'removed' ELSE _status END
FROM (
    {% set absent %}
    SELECT *, {{ newest }} AS _on FROM {{ schema }}._lapses
    WHERE _missed_on <= {{ newest }} AND (_back_on IS NULL OR _back_on > {{ newest }})
    {% endset %}
    {% include "statuses.sql" %}
)
