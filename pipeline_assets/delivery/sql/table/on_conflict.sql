ON CONFLICT ({{ shape.key | listed }}) DO UPDATE SET
{% for name in shape.columns if name not in shape.key %}
    {{ name | quoted }} = excluded.{{ name | quoted }}{{ "," if not loop.last }}
{% endfor %}
