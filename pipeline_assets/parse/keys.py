"""Gives each row its key, or the reason that it has none."""

import hashlib
import unicodedata

import orjson

from pipeline_assets.extract.columns import DIGITS, field_columns
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.rows import EMPTY, FAULTS, Row, note
from pipeline_assets.parse.parsed_files import CONTENT, COUNT
from pipeline_assets.sources.spec import AnyKey, Spec


class Keys:
    def __init__(self, spec: Spec) -> None:
        self._choices = spec.key_choices
        self._first_filled = isinstance(spec.key, AnyKey)
        # Alone, a domain such as facebook.com would merge every firm that is on it.
        domains = (name for name, field in spec.all_fields.items() if field.type == "domain")
        self._lone_domains = {name for name in domains if (name,) in self._choices}
        self._content = _content_columns(spec) if spec.has_content_key else None

    def assign(self, row: Row) -> None:
        if self._first_filled:
            self._assign_first_filled(row)
        elif FAULTS in row:
            return
        elif self._content is not None:
            self._assign_content(row, self._content)
        else:
            for name in self._choices[0]:
                if row.get(name) is None:
                    note(row, FAULTS, f"{name} is the key but is empty")
                elif self._lone_domains and self._is_shared(row, name):
                    note(row, FAULTS, f"{name} is a host that many firms share, so it is no key")

    def _assign_first_filled(self, row: Row) -> None:
        for choice in self._choices:
            filled = all(row.get(name) is not None for name in choice)
            if filled and not (len(choice) == 1 and self._is_shared(row, choice[0])):
                row["_key"] = orjson.dumps({name: _folded(row[name]) for name in choice}).decode()
                return
        if FAULTS not in row:
            note(row, EMPTY, "_key")
            note(row, FAULTS, "none of the choices under `key` is filled")

    def _assign_content(self, row: Row, columns: dict[str, bool]) -> None:
        # Empty values are left out, so that a new field changes only the rows that have it.
        values = {
            name: _without_zeros(value) if is_decimal else value
            for name, is_decimal in columns.items()
            if (value := row.get(name)) not in (None, [])
        }
        if values:
            row[CONTENT] = hashlib.sha256(orjson.dumps(values)).hexdigest()[:32]
            row[COUNT] = 1
        else:
            note(row, FAULTS, "the row has no values, so `_content` is empty")

    def _is_shared(self, row: Row, name: str) -> bool:
        if name not in self._lone_domains:
            return False
        from pipeline_assets.extract.values.domains import is_shared_host

        return is_shared_host(row[name])


def _content_columns(spec: Spec) -> dict[str, bool]:
    """The tracked columns in the order of their names, and whether each holds decimals."""
    untracked = (f.column_names(name) for name, f in spec.all_fields.items() if not f.track)
    columns = field_columns(spec)
    names = sorted(set(columns).difference(*untracked))
    return {name: columns[name].storage in DIGITS for name in names}


def _without_zeros(staged: str | list[str]) -> object:
    """`9.50` and `9.5` are one value."""
    if isinstance(staged, list):
        return [_without_zeros(item) for item in staged]
    return staged.rstrip("0").rstrip(".") if "." in staged else staged


def _folded(value: object) -> str:
    return fold(unicodedata.normalize("NFKC", str(value))).casefold()
