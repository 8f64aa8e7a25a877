{# The rows of `latest` whose hashes the target lacks. Where it holds hashes that `latest` lacks,
   a row with only `_outdated`, the hash of that key. #}
{% macro hashed(name, column) %}
{# DuckDB's hash runs neighbouring lists together, and lets the halves of a wide decimal cancel. #}
{% if column.many %}to_json({{ name | quoted }})
{% elif column.storage == "decimal" %}CAST({{ name | quoted }} AS VARCHAR)
{% else %}{{ name | quoted }}
{% endif %}
{% endmacro %}
SELECT _ours.*, CASE WHEN _ours._key_hash IS NULL THEN _theirs._key_hash END AS _outdated
FROM (
    {# The digests make a row differ when a column is renamed or retyped. If a new DuckDB hashes
       differently, every row is sent once more. #}
    SELECT
        {{ shape.values | listed }},
        CAST(hash('{{ shape.key_digest }}', {{ shape.key | listed }}) >> 1 AS BIGINT) AS _key_hash,
        CAST(hash(
            '{{ shape.key_digest }}{{ shape.digest }}'
            {% for name in shape.values | sort %}, {{ hashed(name, shape.values[name]) }}{% endfor %}
        ) >> 1 AS BIGINT) AS _row_hash
    FROM {{ schema }}.latest
) AS _ours
FULL JOIN (FROM {{ theirs | join(" UNION ALL FROM ") }}) AS _theirs
    ON _ours._key_hash = _theirs._key_hash AND _ours._row_hash = _theirs._row_hash
WHERE _ours._key_hash IS NULL OR _theirs._key_hash IS NULL
