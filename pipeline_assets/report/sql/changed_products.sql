SELECT
    _id AS id, _label AS label, _link AS url, _price AS price, _currency AS currency,
    _day AS day, _day = {{ last_day }} AS is_new,
    _field AS field, left(_old, 300) AS was, left(_new, 300) AS became
FROM _week JOIN _products USING ({{ key }})
WHERE _kind = '{{ kind }}'
