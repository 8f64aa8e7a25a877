{% macro field(role, type="VARCHAR") -%}
    CAST({{ roles[role] | quoted if role in roles else "NULL" }} AS {{ type }})
{%- endmacro %}
{% macro unless_in_title(role) -%}
    CASE WHEN NOT list_contains(string_split(lower({{ field("title") }}), ' '), lower({{ field(role) }}))
    AND (length({{ field(role) }}) < 4 OR NOT contains(lower({{ field("title") }}), lower({{ field(role) }})))
    {#- Shopify's name for the one variant of a product that has none. #}
    AND {{ field(role) }} != 'Default Title' THEN {{ field(role) }} END
{%- endmacro %}
SELECT
    concat_ws(' / ', {{ key }}) AS key,
    nullif(concat_ws(
        ', ', {{ field("title") }}
        {% for role in ("variant", "colour", "size") if role in roles %}, {{ unless_in_title(role) }}{% endfor %}
        {% if "condition" in roles %}, CASE
            WHEN {{ field("condition") }} ILIKE '%refurb%' THEN 'refurbished'
            WHEN NOT regexp_full_match(
                trim({{ field("condition") }}), '(?i)|(.*/|brand )?(new|neu|neuf|nuevo|nuovo|nieuw).?(condition|ware|with (tags|box))?'
            ) THEN 'used'
        END{% endif %}
    ), '') AS title,
    {{ field("brand") }} AS brand,
    {{ field("mpn") }} AS mpn,
    {{ field("gtin") }} AS gtin,
    CASE WHEN {{ field("url") }} ILIKE 'http%' THEN {{ field("url") }} ELSE _url END AS url,
    least(
        TRY_{{ field("price", "DECIMAL(18, 6)") }}, nullif(TRY_{{ field("sale_price", "DECIMAL(18, 6)") }}, 0)
    ) AS shown_price,
    upper(trim({{ field("currency") }})) AS shown_currency,
    {{ field("quantity", "DOUBLE") }} AS amount,
    {{ roles.in_stock | quoted if "in_stock" in roles else field("in_stock") }} AS stock,
    {{ field("in_stock") }} AS stock_text,
    CAST({{ day }} - _day AS INTEGER) AS age_days,
    {{ day }} - _day > {{ max_age }} OR _status = 'missing' AS stale
FROM ({% include "sightings.sql" %})
WHERE _status != 'removed'
