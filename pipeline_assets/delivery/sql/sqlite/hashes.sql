SELECT _key_hash, _row_hash FROM {{ table | quoted }}
