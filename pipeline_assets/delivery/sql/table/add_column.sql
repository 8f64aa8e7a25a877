ALTER TABLE {{ table | quoted }} ADD COLUMN {{ name | quoted }} {{ type }}
