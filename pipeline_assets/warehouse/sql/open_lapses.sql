{# The lapses of at least those keys that are not removed and that `day` can change or remove.
   Lapses pile up over the years, and a day has to do with few of them. -#}
SELECT * FROM {{ schema }}._lapses
{% if newest_could_remove %}
{# It removed every key that it lacked, but for those that it could not see. #}
SEMI JOIN (
    SELECT {{ key }} FROM {{ schema }}._rejected_keys WHERE _day = {{ newest }}
    UNION ALL
    SELECT {{ key }} FROM {{ schema }}._lapses
    WHERE _url IN (SELECT _url FROM {{ schema }}._failed_urls WHERE _day = {{ newest }})
) USING ({{ key }})
{% elif not can_remove %}
SEMI JOIN {{ today }} USING ({{ key }})
{% endif %}
