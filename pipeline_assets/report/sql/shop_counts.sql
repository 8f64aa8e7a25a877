SELECT
    source,
    count(*) AS offers,
    count(*) FILTER (NOT counted) AS uncounted,
    count(*) FILTER (stale) AS stale,
    count(*) FILTER (NOT stale AND NOT in_stock) AS sold_out,
    {# Where it has a rival: another shop, or us. #}
    count(*) FILTER (
        counted AND price = lowest AND coalesce(price < _p.our_price, _p.offers > 1)
    ) AS cheapest,
    count(*) FILTER (counted AND price < _p.our_price) AS undercuts,
    min(age_days) AS age_days
FROM (FROM {{ schema }}.offers WHERE _day = {{ day }}) AS _o
JOIN (FROM {{ schema }}.positions WHERE _day = {{ day }}) AS _p USING (product)
GROUP BY source
ORDER BY cheapest DESC, source
