-- Keeping the order of a large file's row groups would leave all compression to one thread.
SET preserve_insertion_order = false;
INSERT INTO {{ schema }}.records BY NAME SELECT *, {{ day }} AS _day FROM {{ rows }};
RESET preserve_insertion_order;
{% if kept %}
INSERT INTO {{ schema }}.records BY NAME SELECT * EXCLUDE (_lists), {{ day }} AS _day FROM {{ kept }};
{% endif %}

{% if unseen %}
INSERT INTO {{ schema }}._spared_keys
SELECT {{ day }}, {{ key }}, _status, _needs FROM {{ unseen }}
WHERE _status <> 'missing' OR _days <= _needs;
{% endif %}

INSERT INTO {{ schema }}._failed_urls SELECT {{ day }}, _url FROM {{ spared }};

INSERT INTO {{ schema }}._rejected_keys BY NAME
SELECT DISTINCT {{ day }} AS _day, {{ key }} FROM {{ quarantine }};
