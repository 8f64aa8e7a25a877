UPDATE {{ table | quoted }} SET _row_hash = 0
