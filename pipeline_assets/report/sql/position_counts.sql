SELECT
    count(*) AS products,
    count(our_price) AS priced,
    count(*) FILTER (offers > 1) AS shared,
    count(*) FILTER (our_price <= lowest) AS cheapest,
    count(*) FILTER (our_price > lowest AND rank <= offers) AS between,
    count(*) FILTER (our_price > lowest AND rank > offers) AS highest,
    any_value(currency) AS currency
FROM {{ schema }}.positions
WHERE _day = {{ day }}
