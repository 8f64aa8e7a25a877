"""Redacts secrets from a response before it is archived or parsed."""

import io
import zipfile
import zlib

from pipeline_assets.archive.compression import GZIP_MAGIC, MAX_UNPACKED_BYTES, ZIP_METHODS, inflate
from pipeline_assets.archive.pages import Response
from pipeline_assets.project.secrets import Secrets


def redact(response: Response, url: str, secrets: Secrets) -> Response:
    if not secrets:
        return Response(url, response.status, response.headers, response.body)
    headers = [(name, secrets.conceal(value)) for name, value in response.headers]
    redact_body = _redact_zip if response.body.startswith(b"PK\x03\x04") else _redact_body
    return Response(url, response.status, headers, redact_body(response.body, secrets))


def _redact_zip(body: bytes, secrets: Secrets) -> bytes:
    """An archive or a workbook is packed again only if one of its files has a secret."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            members = archive.infolist()
            is_readable = all(member.compress_type in ZIP_METHODS for member in members)
            if not is_readable or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
                return secrets.conceal_bytes(body)

            def content(member: zipfile.ZipInfo) -> bytes:
                with archive.open(member) as file:
                    return file.read(member.file_size + 1)

            if all(_redact_body(plain, secrets) == plain for plain in map(content, members)):
                return body
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as clean:
                for member in members:
                    clean.writestr(member, _redact_body(content(member), secrets))
            return packed.getvalue()
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        return secrets.conceal_bytes(body)


def _redact_body(body: bytes, secrets: Secrets) -> bytes:
    if not body.startswith(GZIP_MAGIC):
        return secrets.conceal_bytes(body)
    # A gzipped sitemap can echo a secret too.
    try:
        plain = inflate(body)
    except ValueError:
        return body
    clean = secrets.conceal_bytes(plain)
    return body if clean == plain else clean
