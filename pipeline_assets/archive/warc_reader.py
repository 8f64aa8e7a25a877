"""Reads the WARC files of other tools."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE, decode_body
from pipeline_assets.archive.export import CRAWL_URI, ExportedCrawl
from pipeline_assets.archive.pages import Response
from pipeline_assets.archive.warc import KEY_FIELD
from pipeline_assets.project.errors import UsageError


@dataclass(frozen=True)
class Capture:
    response: Response
    fetched_at: datetime
    payload_digest: str
    is_revisit: bool
    damage: str = ""
    # Only in our own exports.
    key: str = ""
    posted: str = ""
    posted_type: str = ""


def read_captures(path: Path) -> Iterator[Capture]:
    try:
        with path.open("rb") as file:
            yield from _with_requests(WARCIterator(file))
    except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, ValueError) as error:
        advice = (
            "is gzipped as a whole. Unpack it, and import the .warc file"
            if "non-chunked gzip" in str(error)
            else "is not a WARC file, or is damaged. Import a .warc or .warc.gz file"
            + ", such as `pipeline export` writes" * (path.suffix == ".zst")
        )
        raise UsageError(f"{path} {advice}.") from None


def exported_crawl(path: Path) -> ExportedCrawl | None:
    """None unless `pipeline export` wrote the file. Call it once `read_captures` has begun."""
    with path.open("rb") as file:
        first = next(WARCIterator(file))
        if first.rec_headers.get_header("WARC-Target-URI") != CRAWL_URI:
            return None
        try:
            return ExportedCrawl.model_validate_json(first.content_stream().read())
        except ValueError:
            raise UsageError(f"{path} is damaged. Export it again.") from None


def _with_requests(records: Iterator[Any]) -> Iterator[Capture]:
    """Give each response its request's body. Tools write the two in either order."""
    pending: Capture | None = None
    has_request = False
    early_request: tuple[str, dict[str, Any]] | None = None
    for record in records:
        url = record.rec_headers.get_header("WARC-Target-URI") or ""
        if not url.lower().startswith("http"):
            continue
        if record.rec_type == "request":
            if pending and pending.response.url == url and not has_request:
                pending, has_request = replace(pending, **_post_data(record)), True
            else:
                early_request = (url, _post_data(record))
        elif record.rec_type in ("response", "revisit", "resource"):
            if pending:
                yield pending
            pending = _capture(record, url)
            if has_request := bool(early_request and early_request[0] == url):
                pending = replace(pending, **early_request[1]) if early_request else pending
            early_request = None
    if pending:
        yield pending


def _post_data(record: Any) -> dict[str, Any]:
    if not record.http_headers or record.http_headers.protocol != "POST":
        return {}
    return {
        "posted": record.content_stream().read(MAX_BODY_BYTES).decode(errors="replace"),
        "posted_type": record.http_headers.get_header("content-type") or "unknown",
    }


def _capture(record: Any, url: str) -> Capture:
    field, http = record.rec_headers.get_header, record.http_headers
    written = http.headers if http else [("content-type", record.content_type or "")]
    headers = [(name.lower(), value) for name, value in written]
    status = http.get_statuscode() if http else "200"
    response = Response(url, int(status) if status.isdigit() else 0, headers, b"")
    chunked = "chunked" in response.header("transfer-encoding").lower()
    stream = ChunkedDataReader(record.raw_stream) if chunked else record.raw_stream
    body, damage = stream.read(MAX_BODY_BYTES + 1), ""
    if len(body) > MAX_BODY_BYTES:
        damage = TOO_LARGE
    elif field("WARC-Truncated") or (not chunked and record.raw_stream.limit > 0):
        damage = "" if record.rec_type == "revisit" else "body was cut short"
    try:
        body = decode_body(body, response.header("content-encoding"))
    except ValueError as error:
        damage = str(error)
    moment = datetime.fromisoformat(field("WARC-Date") or "")
    return Capture(
        response._replace(body=body),
        moment.replace(tzinfo=moment.tzinfo or UTC),
        field("WARC-Payload-Digest") or "",
        record.rec_type == "revisit",
        damage,
        unquote(field(KEY_FIELD) or ""),
    )
