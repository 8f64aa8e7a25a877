{# Days are counted back from the last. A change names its product by position. #}
WITH _kept AS (
    SELECT *, row_number() OVER (ORDER BY _label, _id) - 1 AS _n
    FROM (
        FROM _products
        LEFT JOIN (SELECT {{ key }}, max(_day) AS _changed_on FROM _week GROUP BY {{ key }}) USING ({{ key }})
        ORDER BY _changed_on DESC NULLS LAST, _last_seen DESC, _id
        LIMIT {{ limit }}
    )
),
_events AS (
    SELECT _n, {{ last_day }} - _day AS _ago, coalesce(_field, '_' || _change) AS _what,
        left(_old, 120) AS _was, left(_new, 120) AS _became
    FROM {{ schema }}.changes JOIN _kept USING ({{ key }})
    WHERE _day > {{ first_day }} AND _day >= coalesce({{ since }}, {{ first_day }})
    {% if prices and "_unsteady_keys._day" in stored %}
    UNION ALL
    {# A price that did not last the day is no change from one day to the next. #}
    SELECT _n, {{ last_day }} - _day, '_within', NULL,
        string_agg(CAST({{ prices[0] | quoted }} AS VARCHAR), ' ' ORDER BY _fetched_at)
    FROM {{ schema }}.observations
    SEMI JOIN {{ schema }}._unsteady_keys USING ({{ key }}, _day)
    JOIN _kept USING ({{ key }})
    WHERE _day >= coalesce({{ since }}, {{ first_day }})
    GROUP BY _n, _day HAVING count(DISTINCT {{ prices[0] | quoted }}) > 1
    {% endif %}
)
SELECT
    (SELECT count(*) FROM _kept) AS shown,
    (SELECT count(*) FROM _products) AS total,
    (
        SELECT to_json({
            id: list(_id), label: list(_label), url: list(_link), price: list(_price),
            currency: list(_currency),
            note: list(CASE WHEN _state != 'seen' THEN _state WHEN _is_sold_out THEN 'sold out' END),
            firstSeen: list({{ last_day }} - _first_seen), lastSeen: list({{ last_day }} - _last_seen)
        }) FROM (FROM _kept ORDER BY _n)
    ) AS products,
    (
        SELECT to_json({
            product: list(_n), ago: list(_ago), field: list(_what), was: list(_was), became: list(_became)
        }) FROM (FROM _events ORDER BY _n, _ago DESC, _what)
    ) AS details
