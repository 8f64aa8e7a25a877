SELECT
    _id AS id, _label AS label, _link AS url, _price AS price, _currency AS currency,
    _last_seen AS day, true AS is_new, _state AS status
FROM _products
WHERE _state NOT IN ('seen', 'removed')
