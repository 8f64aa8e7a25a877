{# One row per key. Queries join it on the key's columns, and show the others. #}
CREATE OR REPLACE TEMP TABLE _products AS
SELECT
    {{ key }},
    concat_ws(' / ', {{ key }}) AS _id,
    coalesce(nullif(left(CAST({{ label }} AS VARCHAR), 500), ''), concat_ws(' / ', {{ key }})) AS _label,
    if({{ link }} ILIKE 'http%', {{ link }}, _url) AS _link,
    {% if prices %}
    CAST({{ prices[0] | quoted }} AS DOUBLE) AS _price, {{ (prices[0] ~ "_currency") | quoted }} AS _currency,
    {% else %}
    CAST(NULL AS DOUBLE) AS _price, CAST(NULL AS VARCHAR) AS _currency,
    {% endif %}
    {% if stock %}CAST({{ stock | quoted }} AS VARCHAR) IN (FROM _sold_out){% else %}false{% endif %} AS _is_sold_out,
    {{ "_status" if "latest._status" in stored else "if(_removed, 'removed', 'seen')" }} AS _state,
    _first_seen, _last_seen
FROM {{ schema }}.latest
