-- One day of a shop, with keys in no order. Every fiftieth price rises.
INSERT INTO shop.records BY NAME
SELECT
    left(md5(CAST(n AS VARCHAR)), 16) AS sku,
    'A product with an ordinary title, number ' || n
        || array_to_string([md5(n || ' ' || part) FOR part IN range($padding // 32)], '') AS title,
    (100 + n % 9000 + CASE WHEN n % 50 = 0 THEN 100 * $rise ELSE 0 END) * 0.01 AS price,
    'GBP' AS price_currency,
    n % 23 AS stock,
    $day AS _day,
    'https://shop.example/products/' || n AS _url,
    $day + to_milliseconds(n) AS _fetched_at
FROM range($rows) AS numbers(n)
