CREATE UNIQUE INDEX IF NOT EXISTS {{ index | quoted }} ON {{ table | quoted }} ({{ key | listed }})
