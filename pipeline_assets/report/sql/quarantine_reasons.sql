SELECT
    _reason AS reason, count(*) AS rows, max(_day) AS day, count(*) OVER () AS reasons,
    max_by((_url, left(_raw, 400)), (_day, _url), {{ samples }}) AS samples
FROM {{ schema }}.quarantine
WHERE _day >= {{ since }}
GROUP BY _reason
ORDER BY rows DESC, _reason
LIMIT {{ limit }}
