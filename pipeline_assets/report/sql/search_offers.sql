{# An offer names its product by position. #}
WITH _kept AS (
    SELECT *, row_number() OVER (ORDER BY title, product) - 1 AS _n
    FROM (
        FROM {{ schema }}.positions WHERE _day = {{ day }}
        ORDER BY lowest / our_price NULLS LAST, offers DESC, product
        LIMIT {{ limit }}
    )
),
_offers AS (
    SELECT _n, _o.* FROM {{ schema }}.offers AS _o JOIN _kept USING (product)
    WHERE _o._day = {{ day }} ORDER BY _n, counted DESC, price, source
)
SELECT
    (SELECT count(*) FROM _kept) AS shown,
    (SELECT count(*) FROM {{ schema }}.positions WHERE _day = {{ day }}) AS total,
    (
        SELECT to_json({
            id: list(product), label: list(coalesce(left(title, 500), product)), url: list(our_url),
            price: list(CAST(our_price AS DOUBLE)), currency: list(currency),
            note: list(CASE WHEN offers = 0 THEN 'no offer' WHEN lowest < our_price THEN 'undercut' END)
        }) FROM (FROM _kept ORDER BY _n)
    ) AS products,
    (
        SELECT to_json({
            product: list(_n), source: list(source), key: list(key),
            price: list(CAST(price AS DOUBLE)),
            note: list(concat_ws(
                ', ',
                CASE WHEN age_days = 1 THEN '1 day old' WHEN age_days > 1 THEN age_days || ' days old' END,
                CASE WHEN NOT in_stock THEN 'sold out' END,
                CASE WHEN NOT counted THEN 'not counted' END
            ))
        }) FROM _offers
    ) AS details
