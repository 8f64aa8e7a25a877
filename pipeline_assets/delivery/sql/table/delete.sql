DELETE FROM {{ table | quoted }} WHERE _key_hash IN ({{ key_hashes | join(", ") }})
