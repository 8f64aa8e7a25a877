SELECT schema_name, CASE
    WHEN NOT bool_or(table_name = '_days' AND column_name = 'fields') THEN 1
    WHEN bool_or(table_name = '_lapses') AND NOT bool_or(table_name = '_passed_crawls') THEN 2
END AS version
FROM duckdb_columns()
WHERE database_name = current_database()
GROUP BY schema_name
HAVING bool_or(table_name = '_days' AND column_name = 'can_remove') AND version IS NOT NULL
