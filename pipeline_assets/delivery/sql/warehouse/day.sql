SELECT * FROM {{ schema }}.records WHERE _day = {{ day }}
