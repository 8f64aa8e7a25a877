-- Forgets what was derived from this day on, so that it can be derived again.
DELETE FROM {{ schema }}.changes WHERE _day >= {{ day }};
DELETE FROM {{ schema }}._restated WHERE _day >= {{ day }};
DELETE FROM {{ schema }}._lapses WHERE _missed_on >= {{ day }};
UPDATE {{ schema }}._lapses SET _removed_on = NULL WHERE _removed_on >= {{ day }};
UPDATE {{ schema }}._lapses SET _back_on = NULL WHERE _back_on >= {{ day }};
