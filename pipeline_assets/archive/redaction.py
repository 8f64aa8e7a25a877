"""Redacts secrets from a response before it is archived or parsed."""

from pipeline_assets.archive.compression import GZIP_MAGIC, inflate
from pipeline_assets.archive.pages import Response
from pipeline_assets.project.secrets import Secrets


def redact(response: Response, url: str, secrets: Secrets) -> Response:
    if not secrets:
        return Response(url, response.status, response.headers, response.body)
    headers = [(name, secrets.conceal(value)) for name, value in response.headers]
    return Response(url, response.status, headers, _redact_body(response.body, secrets))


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
