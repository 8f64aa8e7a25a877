{# Replaces a day, from the files `products`, `offers` and, for the newest day, `matches`. #}
{% set tables = ["offers", "positions"] %}{% include "clear_day.sql" %}

{% if matches %}
DELETE FROM {{ schema }}.matches;
INSERT INTO {{ schema }}.matches BY NAME SELECT *, {{ day }} AS _day FROM {{ matches }};
{% endif %}

INSERT INTO {{ schema }}.offers BY NAME SELECT *, {{ day }} AS _day FROM {{ offers }};

INSERT INTO {{ schema }}.positions BY NAME
SELECT
    {{ day }} AS _day, _p.*, _o.* EXCLUDE (product, offers, cheaper), coalesce(_o.offers, 0) AS offers,
    CASE WHEN _p.our_price IS NOT NULL THEN _o.cheaper + 1 END AS rank,
    round(100 * _p.our_price / _o.median, 2) AS price_index
FROM {{ products }} AS _p
LEFT JOIN (
    SELECT
        product, count(*) AS offers, min(price) AS lowest, median(price) AS median,
        arg_min(source, (price, source)) AS cheapest_source, arg_min(url, (price, source)) AS url,
        count(*) FILTER (price < our_price) AS cheaper
    FROM {{ offers }} WHERE counted GROUP BY product
) AS _o USING (product);
