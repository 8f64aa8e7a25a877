{# A product is new to the list if the compared day before did not have it there. #}
SELECT
    product AS id, coalesce(left(title, 500), product) AS label, our_url, url, currency, offers,
    our_price, lowest, median, cheapest_source, lowest / nullif(our_price, 0) - 1 AS share,
    {{ previous }} IS NOT NULL AND _was_listed IS NULL AS is_new
FROM {{ schema }}.positions
LEFT JOIN (
    SELECT product, true AS _was_listed FROM {{ schema }}.positions WHERE _day = {{ previous }} AND {{ where }}
) USING (product)
WHERE _day = {{ day }} AND {{ where }}
