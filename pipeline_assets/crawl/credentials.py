"""Which secrets and headers may go to which host."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib import metadata
from urllib.parse import quote_plus

from pipeline_assets.archive.pages import Request
from pipeline_assets.extract.urls import Masks, origin_of
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.secrets import Secrets, names_in
from pipeline_assets.sources.fetch_spec import API_KEY_NAMES, HARMLESS_HEADERS
from pipeline_assets.sources.source import Source

PRODUCT_TOKEN = "pipeline-assets"
_DEFAULT_HEADERS = {
    "user-agent": f"{PRODUCT_TOKEN}/{metadata.version('pipeline-assets')} (scheduled scraper)",
    "accept": "text/html,application/xhtml+xml,application/xml,application/json,*/*;q=0.8",
}


def secrets_of(source: Source) -> Secrets:
    """The secrets that a source uses. Raises if one is not set."""
    spec = source.spec
    texts = [*(start.text for start in spec.start), *_labelled(spec.fetch.headers)]
    texts += [spec.fetch.proxy or ""]
    texts += [spec.login.url, *_labelled(spec.login.form)] if spec.login else []
    if spec.api:
        texts += [f"${{{API_KEY_NAMES[spec.api]}}}", spec.fetch.endpoint or ""]
    return Secrets(names_in(*texts), source.project.environment(), " ".join(texts))


class Credentials:
    def __init__(self, source: Source, masks: Masks, starts: Iterable[Request]) -> None:
        self.secrets = secrets_of(source)
        self._masks = masks
        spec = source.spec
        written = {name.lower(): value for name, value in spec.fetch.headers.items()}
        self._private_headers = {name: self.secrets.reveal(text) for name, text in written.items()}
        for name, value in self._private_headers.items():
            if odd := next(filter(_is_invisible, value), None):
                what = "a line break" if odd in "\r\n" else f"an invisible character, {_code(odd)}"
                raise UsageError(f"The value for the {name} header has {what}. Remove it.")
        self._public_headers = _DEFAULT_HEADERS | {
            name: written[name]
            for name in HARMLESS_HEADERS
            if name in written and not names_in(written[name])
        }
        in_starts = names_in(*(start.text for start in spec.start))
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        for request in starts:
            self._grant(request.url, names_in(request.url, request.body) & in_starts)
        if spec.login and (login_url := masks.page(spec.login.url, spec.login.url)):
            self._grant(login_url, names_in(spec.login.url, *spec.login.form.values()))
        in_headers = names_in(*written.values())
        for names in self._names.values():
            names |= in_headers

    def headers_for(self, origin: str) -> dict[str, str]:
        private = self._private_headers if origin in self._names else {}
        return self._public_headers | private

    def reveal(self, request: Request, origin: str) -> Request:
        """The request as it goes on the wire."""
        names = self._names.get(origin, set())
        escape = _escape_for_json if request.body_type == "json" else quote_plus
        return Request(
            self.secrets.reveal_url(self._masks.real(request.url), names),
            self.secrets.reveal(request.body, names, escape),
            request.body_type,
        )

    def has_secret(self, request: Request) -> bool:
        origin = origin_of(self._masks.real(request.url))
        # The address of a masked host's robots.txt is written out.
        masked = any(origin_of(f"{real}/") == origin for _, real in self._masks.prefixes)
        return masked or self.reveal(request, origin) != request

    def _grant(self, url: str, names: set[str]) -> None:
        origin = origin_of(self._masks.real(url))
        # Up to HTTPS on the same host is safe. Down to HTTP is not.
        for granted in (origin, origin.replace("http://", "https://")):
            self._names[granted] |= names


def _labelled(values: Mapping[str, str]) -> list[str]:
    # Brackets go, as in `user[password]`.
    return [f"{label.rstrip(']')}: {value}" for label, value in values.items()]


def _is_invisible(character: str) -> bool:
    """A character that is newer than Python's tables, such as an emoji, is not."""
    return not character.isprintable() and unicodedata.category(character) != "Cn"


def _code(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def _escape_for_json(value: str) -> str:
    return json.dumps(value)[1:-1]
