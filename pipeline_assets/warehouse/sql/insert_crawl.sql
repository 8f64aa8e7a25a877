INSERT INTO {{ schema }}._other_rows BY NAME
SELECT
    {% for name in names %}{{ name | quoted }}, {% endfor %}{{ day }} AS _day, '{{ crawl }}' AS _crawl,
    -- Format 1 has no `_final_url`.
    COLUMNS('^_(url|final_url|fetched_at)$')
FROM {{ rows }} AS _n
{% if before %}
ANTI JOIN {{ before }} AS _o ON {{ same_key("_n", "_o") }}
{% for name in names | map("quoted") %}
    AND _n.{{ name }} IS NOT DISTINCT FROM _o.{{ name }}
{% endfor %}
{% endif %}
