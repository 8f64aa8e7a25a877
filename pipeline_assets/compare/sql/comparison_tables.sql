CREATE SCHEMA IF NOT EXISTS {{ schema }};

{% set price = "DECIMAL(18, 6)" %}
CREATE TABLE IF NOT EXISTS {{ schema }}.matches (
    product VARCHAR, source VARCHAR, key VARCHAR, method VARCHAR, score DOUBLE, status VARCHAR,
    reason VARCHAR, our_title VARCHAR, title VARCHAR, our_price {{ price }}, price {{ price }},
    url VARCHAR, _day DATE
);

CREATE TABLE IF NOT EXISTS {{ schema }}.offers (
    _day DATE, product VARCHAR, source VARCHAR, key VARCHAR, title VARCHAR, price {{ price }},
    our_price {{ price }}, currency VARCHAR, shown_price {{ price }}, shown_currency VARCHAR,
    unit_price {{ price }}, unit VARCHAR, in_stock BOOLEAN, age_days INTEGER, stale BOOLEAN,
    counted BOOLEAN, url VARCHAR
);

CREATE TABLE IF NOT EXISTS {{ schema }}.positions (
    _day DATE, product VARCHAR, title VARCHAR, our_price {{ price }}, lowest {{ price }},
    median {{ price }}, currency VARCHAR, cheapest_source VARCHAR, rank INTEGER, price_index DOUBLE,
    offers INTEGER, url VARCHAR, our_url VARCHAR
);
