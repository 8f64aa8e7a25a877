INSERT INTO {{ table | quoted }} ({{ shape.columns | listed }})
SELECT * FROM _pipeline_stage
{% include "table/on_conflict.sql" %}
