"""The files inside a response: the members of a ZIP archive, or what gzip holds."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain

from pipeline_assets.archive.compression import (
    GZIP_MAGIC,
    MAX_BODY_BYTES,
    MAX_UNPACKED_BYTES,
    ZIP_METHODS,
    inflate,
)
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.selectors import Each, Scope
from pipeline_assets.extract.tables.grid import MAX_ROWS

MAX_FILES = 10_000
_TOO_LARGE = f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB"


def without_gzip(body: bytes) -> bytes:
    try:
        return inflate(body) if body.startswith(GZIP_MAGIC) else body
    except ValueError as error:
        raise BadPage(f"is gzip whose {error}") from None


def in_each_file(pattern: str, each: Each) -> Each:
    """`unpack`: the rows of every file that matches, one file at a time."""

    def rows(page: Scope) -> Iterator[Scope]:
        count = 0
        for name, content in unpacked(page.document.body, pattern):
            try:
                found = each(Scope(page.document.member(name, content), page.columns))
            except BadPage as fault:
                raise BadPage(f"has {name}, which {fault}") from None
            if found is None:
                raise BadPage(f"has {name}, in which `each` matches nothing")
            for row in found:
                if (count := count + 1) > MAX_ROWS:
                    raise BadPage(f"unpacks to over {MAX_ROWS:,} rows")
                yield row

    def rows_or_empty_list(page: Scope) -> Iterable[Scope]:
        first = next(found := rows(page), None)
        return [] if first is None else chain([first], found)

    return rows_or_empty_list


def unpacked(archive: bytes, pattern: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file that matches, in the order of their names."""
    if not archive.startswith(b"PK"):
        raise BadPage("is not the ZIP archive that `unpack` expects")
    size = 0
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            for member in _matching(opened.infolist(), pattern):
                with opened.open(member) as file:
                    # With no size given, it would inflate all that there is before it cuts.
                    content = without_gzip(file.read(member.file_size + 1))
                if (size := size + len(content)) > MAX_UNPACKED_BYTES:
                    raise BadPage(_TOO_LARGE)
                yield member.filename, content
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise BadPage(f"is a ZIP archive that is cut short or damaged: {error}") from None


def _matching(members: list[zipfile.ZipInfo], pattern: str) -> list[zipfile.ZipInfo]:
    files = [member for member in members if not _is_clutter(member.filename)]
    chosen = [file for file in files if _matches(file.filename.lower(), pattern.lower())]
    if not chosen:
        names = ", ".join(file.filename for file in files[:20])[:300] or "nothing"
        raise BadPage(f"has no file that `unpack: {pattern}` matches; it has: {names}")
    if len(chosen) > MAX_FILES:
        raise BadPage(f"has over {MAX_FILES:,} files to unpack")
    if sum(file.file_size for file in chosen) > MAX_UNPACKED_BYTES:
        raise BadPage(_TOO_LARGE)
    for file in chosen:
        if file.file_size > MAX_BODY_BYTES:
            raise BadPage(f"has {file.filename}, which unpacks to over {MAX_BODY_BYTES >> 20} MB")
        if file.flag_bits & 1:
            raise BadPage(f"has {file.filename}, which is protected by a password")
        if file.compress_type not in ZIP_METHODS:
            raise BadPage(f"has {file.filename}, which is packed by another method than Deflate")
    return sorted(chosen, key=lambda file: file.filename)


def _matches(path: str, pattern: str) -> bool:
    """A pattern need not name the folders above the file."""
    return fnmatchcase(path, pattern) or fnmatchcase(f"/{path}", f"*/{pattern.removeprefix('**/')}")


def _is_clutter(path: str) -> bool:
    """Folders, and what macOS and Office leave beside a file."""
    name = path.rpartition("/")[2]
    return not name or name.startswith((".", "~$")) or path.startswith("__MACOSX/")
