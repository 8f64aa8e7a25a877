-- Not the key's index, which is replaced when the key changes, and whose columns allow null.
ALTER TABLE {{ table | quoted }} REPLICA IDENTITY FULL
