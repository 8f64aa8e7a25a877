{# Each currency's newest rate, as it was known on the day, or else as it was first published. #}
SELECT _currency, max(_date), min(_rate), max(_rate)
FROM (
    SELECT
        upper(trim({{ roles.currency | quoted }})) AS _currency,
        CAST({{ roles.rate | quoted }} AS DOUBLE) AS _rate,
        CAST({{ roles.date | quoted if "date" in roles else "_day" }} AS DATE) AS _date
    FROM {{ schema }}.records
    WHERE _date BETWEEN {{ day }} - {{ max_age }} AND {{ day }} AND _rate > 0 AND _currency IS NOT NULL
    QUALIFY rank() OVER (PARTITION BY _currency ORDER BY _date DESC, _day > {{ day }}, abs(_day - {{ day }})) = 1
)
GROUP BY _currency
