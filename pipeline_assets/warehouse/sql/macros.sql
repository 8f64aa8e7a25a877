{# A value as `_old` and `_new` show it. #}
{% macro as_text(value, is_decimal) -%}
    {% if is_decimal -%}
        regexp_replace(CAST({{ value }} AS VARCHAR), '\.?0+$', '')
    {%- else -%}
        CAST({{ value }} AS VARCHAR)
    {%- endif %}
{%- endmacro %}
