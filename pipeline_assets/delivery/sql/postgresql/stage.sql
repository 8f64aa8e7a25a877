CREATE TEMP TABLE IF NOT EXISTS _pipeline_stage ON COMMIT DROP AS
SELECT {{ shape.columns | listed }} FROM {{ table | quoted }} WITH NO DATA;

TRUNCATE _pipeline_stage
