-- Ordered, so that the same rows make the same file.
SELECT * FROM {{ schema }}.latest ORDER BY {{ key | listed }}
