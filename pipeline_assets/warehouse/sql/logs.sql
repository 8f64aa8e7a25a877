CREATE SCHEMA IF NOT EXISTS {{ schema }};

CREATE TABLE IF NOT EXISTS {{ schema }}.crawls (
    _day DATE, crawl VARCHAR, kind VARCHAR, verdict VARCHAR, loaded BOOLEAN,
    failed_checks VARCHAR[], pages BIGINT, failed_pages BIGINT, retries BIGINT, credits BIGINT,
    rows_in BIGINT, rows_out BIGINT, rejects BIGINT, duplicates BIGINT, seconds DOUBLE,
    _url VARCHAR, _fetched_at TIMESTAMP
);

CREATE TABLE IF NOT EXISTS {{ schema }}.quarantine (
    _day DATE, _url VARCHAR, _reason VARCHAR, _raw VARCHAR, _fetched_at TIMESTAMP, _crawl VARCHAR
);

-- The crawl that each loaded day shows. Only a finished snapshot can remove a key.
CREATE TABLE IF NOT EXISTS {{ schema }}._days (
    _day DATE, crawl VARCHAR, digest VARCHAR, can_remove BOOLEAN, started_at TIMESTAMP,
    remove_after INTEGER, fields VARCHAR[], absences VARCHAR
);

CREATE TABLE IF NOT EXISTS {{ schema }}._layout (layout VARCHAR);
