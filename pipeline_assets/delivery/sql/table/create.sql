CREATE TABLE {{ table | quoted }} (
{% for name, type in types.items() %}
    {{ name | quoted }} {{ type }}{{ " NOT NULL" if name in required }}{{ "," if not loop.last }}
{% endfor %}
)
