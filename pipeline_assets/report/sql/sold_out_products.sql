{# All that are sold out now. `day` is null if that is older than the week. #}
SELECT
    _id AS id, _label AS label, _link AS url, _price AS price, _currency AS currency,
    _since AS day, _since = {{ last_day }} AS is_new
FROM _products
LEFT JOIN (
    SELECT {{ key }}, max(_day) AS _since FROM _week WHERE _kind = 'sold out' GROUP BY {{ key }}
) USING ({{ key }})
WHERE _is_sold_out AND _state != 'removed'
