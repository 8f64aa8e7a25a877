-- A row if the table is published, and has nothing by which a subscriber could find its rows.
SELECT 1 FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_publication_tables ON schemaname = nspname AND tablename = relname
WHERE pg_class.oid = to_regclass(quote_ident(%s))
    AND relreplident <> 'f' AND pg_get_replica_identity_index(pg_class.oid) IS NULL
