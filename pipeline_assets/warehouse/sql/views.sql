CREATE OR REPLACE VIEW {{ schema }}.latest AS
SELECT
    _s.* EXCLUDE (_status, _final_url), _a._first_seen, _s._day AS _last_seen,
    _s._status = 'removed' AS _removed, _s._status, _s._final_url
FROM ({% include "sightings.sql" %}) AS _s
JOIN (
    SELECT {{ key }}, min(_day) AS _first_seen
    FROM {{ schema }}.changes WHERE _change = 'added' GROUP BY {{ key }}
) AS _a ON {{ same_key("_s", "_a") }};

-- A run of equal values begins with a change, and ends on the day of the next one.
CREATE OR REPLACE VIEW {{ schema }}.history AS
SELECT
    {% for column in columns if column.is_tracked or column.is_key %}_r.{{ column.name }}, {% endfor %}
    _r._day, _r._url, _r._fetched_at, _r._day AS _valid_from, _e._valid_to, _r._final_url
FROM {{ schema }}.records AS _r
JOIN (
    SELECT {{ key }}, _day, lead(_day) OVER (PARTITION BY {{ key }} ORDER BY _day) AS _valid_to
    FROM (
        SELECT {{ key }}, _day FROM {{ schema }}.changes
        UNION
        SELECT {{ key }}, _day FROM {{ schema }}._restated
    )
) AS _e ON _e._day = _r._day AND {{ same_key("_e", "_r") }};

-- Only these days can hold new values: those of a change, those on which a key's crawls disagree,
-- and the next day that has such a key. So the other days' rows are never sorted.
{% set observed %}
    {% for column in columns if column.is_tracked or column.is_key %}_r.{{ column.name }}, {% endfor %}
    _r._day, _r._url, _r._fetched_at, _r._final_url
{% endset %}
CREATE OR REPLACE VIEW {{ schema }}.observations AS
SELECT _s.*
FROM (
    SELECT {{ observed }}, _d.crawl AS _crawl
    FROM {{ schema }}.records AS _r JOIN {{ schema }}._days AS _d ON _d._day = _r._day
    UNION ALL
    SELECT {{ observed }}, _r._crawl FROM {{ schema }}._other_rows AS _r
) AS _s
JOIN (
    SELECT {{ key }}, _day FROM {{ schema }}.changes
    UNION
    SELECT {{ key }}, _day FROM {{ schema }}._restated
    UNION
    SELECT {{ key }}, _day FROM {{ schema }}._unsteady_keys
    UNION
    SELECT {{ key_of("_u") }}, _r._day
    FROM {{ schema }}._unsteady_keys AS _u
    ASOF JOIN (
        SELECT {{ key }}, _day FROM {{ schema }}.records
        SEMI JOIN {{ schema }}._unsteady_keys USING ({{ key }})
    ) AS _r ON {{ same_key("_u", "_r") }} AND _u._day < _r._day
) AS _e ON _e._day = _s._day AND {{ same_key("_e", "_s") }}
WINDOW _w AS (PARTITION BY {{ key_of("_s") }} ORDER BY _s._day, _s._crawl)
QUALIFY row_number() OVER _w = 1
{% for column in columns if column.is_tracked and not column.is_key %}
    OR _s.{{ column.name }} IS DISTINCT FROM lag(_s.{{ column.name }}) OVER _w
{% endfor %};
