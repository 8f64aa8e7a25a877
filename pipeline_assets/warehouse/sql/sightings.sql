{# Each key's last row up to the day `newest`, without reading the days before it.
   Of the keys that this day lacks, only those in `lapses`. -#}
SELECT {{ row }}, false AS _removed
FROM {{ schema }}.records
WHERE _day = {{ newest }}
UNION ALL
SELECT {{ row }}, EXISTS (
    SELECT 1 FROM {{ schema }}.changes AS _c
    WHERE _c._change = 'removed' AND _c._day > _l._day AND {{ same_key("_c", "_l") }}
) AS _removed
FROM (
    SELECT * FROM {{ schema }}._lapses
    SEMI JOIN (
        SELECT {{ key }}, max(_day) AS _day FROM {{ lapses }} AS _any
        ANTI JOIN (SELECT * FROM {{ schema }}.records WHERE _day = {{ newest }}) AS _r
        USING ({{ key }})
        GROUP BY {{ key }}
    ) AS _last USING ({{ key }}, _day)
) AS _l
