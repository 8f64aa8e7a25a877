{# The rows of `absent`, each with why the day `_on` lacks its key. Only a snapshot misses one. -#}
SELECT _l.*, CASE
    WHEN _s._status IS NOT NULL THEN _s._status
    WHEN _q._day IS NOT NULL THEN 'quarantined'
    WHEN _f._day IS NOT NULL THEN 'failed'
    WHEN _d.can_remove THEN 'missing'
    ELSE 'seen'
END AS _status
FROM ({{ absent }}) AS _l
JOIN {{ schema }}._days AS _d ON _d._day = _l._on
LEFT JOIN {{ schema }}._spared_keys AS _s ON _s._day = _l._on AND {{ same_key("_s", "_l") }}
LEFT JOIN {{ schema }}._rejected_keys AS _q ON _q._day = _l._on AND {{ same_key("_q", "_l") }}
LEFT JOIN {{ schema }}._failed_urls AS _f ON _f._day = _l._on AND _f._url = _l._url
