DELETE FROM {{ table | quoted }}
