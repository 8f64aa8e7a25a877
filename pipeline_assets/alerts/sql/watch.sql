{# The day's rows for which `condition` has become true. #}
WITH _now AS (FROM ({{ sightings_now }}) {{ "" if names_status else "WHERE _day = " ~ day }}),
_before AS (
    FROM (
        {% if earlier_today %}
        SELECT *, {{ day }} AS _day, 'seen' AS _status, 0 AS _age FROM {{ earlier_today }}
        UNION ALL BY NAME
        {# A key that the earlier crawl lacked too has been told of. #}
        SELECT *, 1 AS _age FROM _now WHERE _day < {{ day }}
        UNION ALL BY NAME
        {% endif %}
        SELECT *, 2 AS _age FROM ({{ sightings_before }})
    )
    QUALIFY row_number() OVER (PARTITION BY {{ key }} ORDER BY _age) = 1
),
_paired AS (SELECT *, _before AS "old" FROM _before),
_true AS (
    FROM (SELECT _now.*, _paired."old" FROM _now LEFT JOIN _paired USING ({{ key }}))
    WHERE ({{ condition }}
    )
)
SELECT count(*) OVER () AS _count, {{ label }} AS _label, _true.* FROM _true
{% if not is_new %}
{# It is no news if it would hold had the row stayed as it was. #}
ANTI JOIN (
    FROM _paired WHERE ({{ condition }}
    )
) USING ({{ key }})
{% endif %}
ORDER BY {{ key }}
LIMIT {{ limit }}
