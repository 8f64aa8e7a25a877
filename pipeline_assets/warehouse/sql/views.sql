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
