{# `_now` is what the watches look at. `_watched` is each offer as they last saw it. #}
CREATE OR REPLACE TEMP TABLE _now AS
SELECT _o.*, lowest, median, cheapest_source, rank, price_index
FROM {{ schema }}.offers AS _o JOIN {{ schema }}.positions AS _p USING (_day, product)
{# An offer that is stale, or lacks its rate, is looked at when it is back. #}
WHERE _day = {{ day }} AND NOT stale AND (price IS NOT NULL OR shown_price IS NULL);

CREATE TABLE IF NOT EXISTS {{ schema }}._watched AS FROM _now WHERE false;
