SELECT *, 'seen' AS _status FROM ({{ rows }})
UNION ALL BY NAME
SELECT DISTINCT {{ key }}, 'quarantined' AS _status FROM {{ rejects }} ANTI JOIN ({{ rows }}) USING ({{ key }})
