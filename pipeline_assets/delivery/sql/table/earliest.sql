SELECT min(_first_seen) FROM {{ table | quoted }}
