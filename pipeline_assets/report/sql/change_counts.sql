SELECT _change, count(DISTINCT ({{ key }}))
FROM {{ schema }}.changes
WHERE _day = {{ day }} AND _day > (SELECT min(_day) FROM {{ schema }}._days)
GROUP BY _change
