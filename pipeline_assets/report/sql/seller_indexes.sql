{# Geometric means, in which half the price and twice the price cancel out. #}
WITH _positions AS (FROM {{ schema }}.positions WHERE _day = {{ day }} AND median > 0)
SELECT NULL, 100 * geomean(our_price / median) FROM _positions WHERE our_price > 0 HAVING count(*) > 0
UNION ALL
SELECT source, 100 * geomean(price / median)
FROM (FROM {{ schema }}.offers WHERE _day = {{ day }} AND counted AND price > 0) AS _o
JOIN _positions AS _p USING (product)
{# A shop that is alone with a product is its own median. #}
WHERE _p.offers > 1
GROUP BY source
