{% include "table/create.sql" %}
