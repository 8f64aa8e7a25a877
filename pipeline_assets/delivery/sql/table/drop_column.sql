ALTER TABLE {{ table | quoted }} DROP COLUMN {{ name | quoted }}
