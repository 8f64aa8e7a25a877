DROP INDEX IF EXISTS {{ index | quoted }}
