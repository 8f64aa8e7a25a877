SELECT 1 FROM duckdb_tables() WHERE lower(schema_name) = lower(?) AND table_name = '_layout'
