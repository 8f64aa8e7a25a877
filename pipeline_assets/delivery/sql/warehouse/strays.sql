-- The keys that are outdated, and that no row will be sent for.
SELECT _old._outdated AS _key_hash
FROM {{ differences }} AS _old
ANTI JOIN {{ differences }} AS _new ON _new._key_hash = _old._outdated
WHERE _old._outdated IS NOT NULL
