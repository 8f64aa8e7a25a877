SELECT
    (SELECT count(*) FROM {{ schema }}.latest) AS products,
    (SELECT count(*) FROM {{ schema }}.changes WHERE _day > {{ first_day }}) AS changes
