-- With room left in its page, a changed row needs no new entry in the indexes.
{% include "table/create.sql" %} WITH (fillfactor = 90)
