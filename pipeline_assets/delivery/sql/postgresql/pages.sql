SELECT pg_relation_size(quote_ident(%s)) / CAST(current_setting('block_size') AS bigint)
