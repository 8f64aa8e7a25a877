"""The columns in which an empty cell continues the one above.

In some formats a merged cell shows only as a value with empty cells below it.
"""

from collections.abc import Sequence

from pipeline_assets.extract.tables.grid import Grid, GridRow
from pipeline_assets.extract.tables.headers import Header
from pipeline_assets.extract.tables.names import LEVEL_SEPARATOR, Wanted
from pipeline_assets.extract.tables.notes import is_code


def filled_down(grid: Grid, header: Header, rows: Sequence[GridRow], wanted: Wanted) -> set[int]:
    """`fill_down` decides. Without it, a stacked header shows that the table has merged cells."""
    stated = {
        header.places[n]: fills for n, fills in wanted.fill_down.items() if n in header.places
    }
    places = {*grid.grouped, *stated}
    if grid.hides_merges and len(header.rows) > 1:
        places.update(_groups(header, [row.cells for row in rows if row.role != "banner"]))
    return {place for place in places if stated.get(place, True)}


def _groups(header: Header, items: list[list[str]]) -> list[int]:
    """Groups are named before their items, left of the stacked columns, and each only once."""
    names = enumerate(header.names)
    first_stacked = next((place for place, name in names if LEVEL_SEPARATOR in name), 0)
    groups = []
    for place in range(first_stacked if items else 0):
        labels = [cells[place] for cells in items if cells[place]]
        is_first = not any(header.names[:place])
        stands_out = is_first or (place < first_stacked - 1 and 4 * len(labels) <= 3 * len(items))
        is_each_once = len(set(labels)) == len(labels)
        if stands_out and items[0][place] and is_each_once and not all(map(is_code, labels)):
            groups.append(place)
    return groups
