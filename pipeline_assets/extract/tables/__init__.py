"""Tables, read by their headers. Each format gives a `Grid`, and one reader makes rows of it.

grid       `Grid`, the cells of one table with its spans expanded
csv_grid, sheets, pdf, html/table_grid   the formats
names      when two spellings name one column, and which columns a source wants
headers    finds the header, which may be stacked
notes, totals   the rows below it that are no items
groups     the columns that are filled down
records    from grids to rows
reader     chooses the format of a `Document`
"""
