{# The day's offers for which `condition` has become true, the widest gap first. #}
WITH _paired AS (SELECT *, _before AS "old" FROM {{ schema }}._watched AS _before),
_true AS (
    FROM (SELECT _now.*, _paired."old" FROM _now LEFT JOIN _paired USING (product, source))
    WHERE ({{ condition }}
    )
)
SELECT count(*) OVER () AS _count,
    concat_ws(': ', product || ' at ' || source, title) AS _label, url AS _url, _true.*
FROM _true
{% if not is_new %}
{# It is no news if it would hold had the offer, and our price, stayed as they were. #}
ANTI JOIN (
    FROM _paired WHERE ({{ condition }}
    )
) USING (product, source)
{% endif %}
ORDER BY price / our_price, product, source
LIMIT {{ limit }}
