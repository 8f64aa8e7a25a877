-- Packed, since a driver is slow to read a million rows.
SELECT string_agg(int8send(_key_hash), ''), string_agg(int8send(_row_hash), '')
FROM {{ table | quoted }}
WHERE ctid >= '({{ first }},0)'{% if end %} AND ctid < '({{ end }},0)'{% endif %}
