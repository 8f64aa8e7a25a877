{# Each key's largest move of one price field, for the keys that moved most, with their history. #}
WITH _moves AS MATERIALIZED (
    SELECT {{ key }}, _day AS _moved_on, _was, _became, abs(ln(_became / _was)) AS _size
    FROM (
        SELECT *, TRY_CAST(_old AS DOUBLE) AS _was, TRY_CAST(_new AS DOUBLE) AS _became
        FROM {{ schema }}.changes WHERE _day >= {{ since }} AND _field = $field
    )
    {# Amounts in two currencies do not compare. #}
    ANTI JOIN (
        FROM {{ schema }}.changes WHERE _day >= {{ since }} AND _field = $field || '_currency'
    ) USING ({{ key }}, _day)
    WHERE _was > 0 AND _became > 0
    QUALIFY row_number() OVER (PARTITION BY {{ key }} ORDER BY _size DESC, _day DESC) = 1
    ORDER BY _size DESC, {{ key }}
    LIMIT {{ limit }}
),
_shown AS (
    SELECT {{ key }}, {{ label }} AS _label, _url AS _link, {{ currency }} AS _currency
    FROM {{ schema }}.records JOIN _moves USING ({{ key }})
    WHERE _day >= {{ since }} AND _day = _moved_on
),
_past AS (
    SELECT {{ key }}, list((_day, CAST({{ price }} AS DOUBLE)) ORDER BY _day) AS _history
    FROM {{ schema }}.records JOIN _shown USING ({{ key }})
    WHERE _day >= {{ first_day }} AND {{ currency }} IS NOT DISTINCT FROM _currency
    GROUP BY {{ key }}
)
SELECT _label, _link, _moved_on, _was, _became, _currency, _history
FROM _moves JOIN _shown USING ({{ key }}) JOIN _past USING ({{ key }})
