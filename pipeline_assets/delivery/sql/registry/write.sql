INSERT INTO _pipeline_tables VALUES ({{ mark }}, {{ mark }}, {{ mark }})
ON CONFLICT (name) DO UPDATE SET shape = excluded.shape, key_index = excluded.key_index
