SELECT
    _id AS id, _label AS label, _link AS url, _day AS day, _day = {{ last_day }} AS is_new,
    _field AS field, CAST(_before AS DOUBLE) AS was, CAST(_new AS DOUBLE) AS became,
    _old IS NULL AS follows_gap,
    CASE _field {% for price in prices %}WHEN '{{ price }}' THEN _r.{{ (price ~ "_currency") | quoted }} {% endfor %}END AS currency,
    CAST(_new AS DOUBLE) / nullif(abs(CAST(_before AS DOUBLE)), 0) - sign(CAST(_before AS DOUBLE)) AS share
FROM _week
JOIN _products USING ({{ key }})
JOIN (FROM {{ schema }}.records WHERE _day >= {{ since }}) AS _r USING ({{ key }}, _day)
WHERE _kind = 'moved'
