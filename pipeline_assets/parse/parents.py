"""The rows that link to each page, merged into the one row that the page inherits."""

from collections import deque
from collections.abc import Sequence

from pipeline_assets.extract.rows import Row

PARENT = "_parent"


class Parents:
    """The row from the lowest URL gives the values, and the `lists` of all rows are joined."""

    def __init__(self, lists: Sequence[str]) -> None:
        self._lists = lists
        self._lowest: dict[str, Row] = {}
        # Joined only when they are asked for: joining at each link would be quadratic.
        self._unjoined: dict[str, deque[Row]] = {}

    def add(self, url: str, row: Row) -> None:
        if (lowest := self._lowest.setdefault(url, row)) is row:
            return
        if is_lower := row[PARENT] < lowest[PARENT]:
            self._lowest[url] = row
        if any(name in row for name in self._lists):
            rows = self._unjoined.setdefault(url, deque([lowest]))
            (rows.appendleft if is_lower else rows.append)(row)

    def get(self, url: str) -> Row | None:
        if rows := self._unjoined.pop(url, None):
            self._lowest[url] = rows[0] | {
                name: list(dict.fromkeys(item for row in rows for item in row.get(name, ())))
                for name in self._lists
                if name in rows[0]
            }
        return self._lowest.get(url)
