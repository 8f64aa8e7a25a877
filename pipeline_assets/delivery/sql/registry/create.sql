-- Which tables deliveries made, and which of their columns and indexes.
CREATE TABLE IF NOT EXISTS _pipeline_tables (
    name TEXT PRIMARY KEY, shape TEXT NOT NULL, key_index TEXT NOT NULL
)
