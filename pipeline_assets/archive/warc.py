"""WARC 1.1 records. warcio's writer costs more than fetching the page."""

import random
import uuid
from http.client import responses
from urllib.parse import quote, urlsplit

from pipeline_assets.archive.pages import Entry, Request, Response

_BLANK_LINE = b"\r\n\r\n"
_TARGET = b"WARC-Target-URI: "
# The first three would misdescribe the decoded body, and cookies are credentials.
_DROPPED_HEADERS = {
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "set-cookie",
    "set-cookie2",
}
# Names the request where its URL and body do not, as under `for_each`.
KEY_FIELD = "Pipeline-Assets-Request-Key"
MEDIA_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded"}


def response_record(response: Response, entry: Entry, with_key: bool = False) -> bytes:
    lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, 'Unknown')}"]
    lines += [f"{n}: {value}" for n, value in response.headers if n not in _DROPPED_HEADERS]
    lines.append(f"content-length: {len(response.body)}\r\n\r\n")
    head = "\r\n".join(lines).encode(errors="replace")
    fields = (
        f"WARC-Payload-Digest: {entry.digest}\r\nContent-Type: application/http; msgtype=response"
    )
    fields += f"\r\n{KEY_FIELD}: {quote(entry.key)}" if with_key else ""
    return _record("response", response.url, entry.fetched_at, fields, head, response.body)


def metadata_record(name: str, date: str, json: bytes) -> bytes:
    return _record("metadata", name, date, "Content-Type: application/json", json)


def post_record(request: Request, fetched_at: str) -> bytes:
    url, body = urlsplit(request.url), request.body.encode()
    head = (
        f"POST {url.path}{'?' * bool(url.query)}{url.query} HTTP/1.1\r\nhost: {url.netloc}\r\n"
        f"content-type: {MEDIA_TYPES[request.body_type]}\r\ncontent-length: {len(body)}"
    )
    fields = "Content-Type: application/http; msgtype=request"
    return _record("request", request.url, fetched_at, fields, head.encode(), _BLANK_LINE, body)


def target_of(record: bytes) -> bytes:
    start = record.index(_TARGET) + len(_TARGET)
    return record[start : record.index(b"\r\n", start)]


def response_in(record: bytes, url: str) -> Response:
    status_line, *lines = record.split(_BLANK_LINE, 2)[1].decode().split("\r\n")
    headers = [(name, value) for name, _, value in (line.partition(": ") for line in lines)]
    return Response(url, int(status_line.split()[1]), headers, response_body(record))


def response_body(record: bytes) -> bytes:
    http_start = record.index(_BLANK_LINE) + len(_BLANK_LINE)
    body_start = record.index(_BLANK_LINE, http_start) + len(_BLANK_LINE)
    return bytes(memoryview(record)[body_start : -len(_BLANK_LINE)])


def _record(kind: str, url: str, date: str, fields: str, *block: bytes) -> bytes:
    # From `random`, since uuid4 makes a system call each time.
    record_id = uuid.UUID(int=random.getrandbits(128), version=4)
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:uuid:{record_id}>\r\n"
        f"WARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n{fields}\r\n"
        f"Content-Length: {sum(map(len, block))}\r\n\r\n"
    )
    return b"".join((head.encode(), *block, _BLANK_LINE))
