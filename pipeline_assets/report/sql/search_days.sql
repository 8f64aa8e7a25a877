{# The day after the last one whose changes are too old or too many; null if there is none. #}
SELECT max(_day) + 1 AS since
FROM (
    SELECT _day, sum(count(*)) OVER (ORDER BY _day DESC) AS _from_then_on
    FROM {{ schema }}.changes WHERE _day > {{ first_day }} GROUP BY _day
)
WHERE _day < {{ since }} OR _from_then_on > {{ limit }}
