INSERT INTO {{ table | quoted }} ({{ shape.columns | listed }})
VALUES ({{ (["?"] * shape.columns | length) | join(", ") }})
{% if upsert %}{% include "table/on_conflict.sql" %}{% endif %}
