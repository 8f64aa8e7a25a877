"""Which secrets and headers may go to which host."""

import json
import unicodedata
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib import metadata
from urllib.parse import parse_qsl, quote_plus

from pipeline_assets.archive.pages import Request
from pipeline_assets.extract.urls import Masks, origin_of
from pipeline_assets.frontier.templates import fill
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.secrets import Secrets, names_in
from pipeline_assets.sources.auth_spec import Auth
from pipeline_assets.sources.fetch_spec import API_KEY_NAMES, HARMLESS_HEADERS
from pipeline_assets.sources.request_spec import placeholders_in
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.spec import Spec

PRODUCT_TOKEN = "pipeline-assets"
ACCESS_TOKEN = "AUTH_ACCESS_TOKEN"
_DEFAULT_HEADERS = {
    "user-agent": f"{PRODUCT_TOKEN}/{metadata.version('pipeline-assets')} (scheduled scraper)",
    "accept": "text/html,application/xhtml+xml,application/xml,application/json,*/*;q=0.8",
}


def secrets_of(source: Source) -> Secrets:
    """The secrets that a source uses. Raises if one is not set."""
    spec = source.spec
    texts = [request.text for request in (*spec.start, *spec.built_links)]
    texts += [*_labelled(spec.fetch.headers), *_labelled(spec.fetch.cookies)]
    texts += _in_forms_and_functions(spec)
    texts += [spec.fetch.proxy or ""]
    texts += [spec.login.url, *_labelled(spec.login.form)] if spec.login else []
    if spec.api:
        texts += [f"${{{API_KEY_NAMES[spec.api]}}}", spec.fetch.endpoint or ""]
    hidden = spec.auth.secret_values if spec.auth else {}
    texts += [spec.auth.model_dump_json(), *_labelled(hidden)] if spec.auth else []
    secrets = Secrets(names_in(*texts), source.project.environment(), " ".join(texts))
    for name, value in hidden.items():
        if not names_in(value):
            secrets.add(name, value)
    return secrets


def trusted_origins(url: str) -> tuple[str, str]:
    """Up to HTTPS on the same host is safe. Down to HTTP is not."""
    return (origin := origin_of(url)), origin.replace("http://", "https://")


def basic_authorization(username: str, password: str) -> str:
    return f"Basic {b64encode(f'{username}:{password}'.encode()).decode()}"


class Credentials:
    def __init__(self, source: Source, masks: Masks, starts: Iterable[Request]) -> None:
        self.secrets = secrets_of(source)
        self._masks = masks
        spec, auth = source.spec, source.spec.auth
        written = {name.lower(): value for name, value in spec.fetch.headers.items()}
        self._for_each = set(spec.for_each)
        self._public_headers = {
            name: written[name]
            for name in HARMLESS_HEADERS
            if name in written and not names_in(written[name])
        }
        self._cookies = dict(spec.fetch.cookies)
        self._key_parameter = ""
        if auth:
            self._add_auth(auth, written)
        self._private_headers = {name: self.secrets.reveal(text) for name, text in written.items()}
        self._by_combination: dict[str, tuple[dict[str, str], dict[str, str]]] = {}
        self._has_token = bool(auth and auth.oauth2)
        self._filled_headers("")
        # By origin, the secrets that it may get.
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        in_starts = names_in(*(start.text for start in spec.start))
        for request in starts:
            used = names_in(request.url, request.body, *dict(request.headers).values())
            self._grant(request.url, used & in_starts)
        if spec.login and (login_url := masks.page(spec.login.url, spec.login.url)):
            self._grant(login_url, names_in(spec.login.url, *spec.login.form.values()))
        self._own_origins = set(self._names)
        # A page may echo one of these in a link, which then needs it.
        everywhere = names_in(*written.values(), *self._cookies.values(), self._key_parameter)
        everywhere |= {ACCESS_TOKEN, "AUTH_API_KEY", "AUTH_BEARER_TOKEN"} if auth else set()
        everywhere |= names_in(*(link.text for link in spec.built_links if not link.names_its_host))
        everywhere |= names_in(*_in_forms_and_functions(spec))
        for names in self._names.values():
            names |= everywhere
        for link in spec.built_links:
            if link.names_its_host and (url := masks.page(link.url, link.url)):
                self._grant(url, names_in(link.text))

    @property
    def private_header_names(self) -> set[str]:
        return {*self._private_headers, *["authorization"] * self._has_token}

    def is_own(self, origin: str) -> bool:
        """Whether it is a start's or the login's, which alone get the source's credentials."""
        return origin in self._own_origins

    def headers_for(self, origin: str, combination: str = "") -> dict[str, str]:
        public, private = self._by_combination.get(combination) or self._filled_headers(combination)
        if origin not in self._own_origins:
            return dict(public)
        if self._has_token:
            return private | {"authorization": self.secrets.reveal(f"Bearer ${{{ACCESS_TOKEN}}}")}
        return dict(private)

    def reveal(self, request: Request, origin: str) -> Request:
        """The request as it goes on the wire."""
        if not self.secrets:
            return request
        names, reveal = self._names.get(origin, set()), self.secrets.reveal
        escape = _escape_for_json if request.body_type == "json" else quote_plus
        return request._replace(
            url=self.secrets.reveal_url(self._masks.real(request.url), names),
            body=reveal(request.body, names, escape),
            headers=tuple((name, reveal(value, names)) for name, value in request.headers),
        )

    def with_api_key(self, request: Request, origin: str) -> Request:
        """Adds the key's URL parameter, unless the link has it already."""
        if not self._key_parameter or origin not in self._own_origins:
            return request
        address, _, query = request.url.partition("?")
        if f"&{self._key_parameter.partition('=')[0]}=" in f"&{query}":
            return request
        parameter = self.secrets.reveal(self._key_parameter, escape=quote_plus)
        return request._replace(url=f"{address}?{'&'.join(filter(None, (query, parameter)))}")

    def has_secret(self, request: Request) -> bool:
        origin = origin_of(self._masks.real(request.url))
        # The address of a masked host's robots.txt is written out.
        masked = any(origin_of(f"{real}/") == origin for _, real in self._masks.prefixes)
        return masked or self.reveal(request, origin)[:2] != request[:2]

    def _add_auth(self, auth: Auth, headers: dict[str, str]) -> None:
        if auth.basic:
            # One variable may hold both, as `name:password`.
            name, _, password = self.secrets.reveal(auth.basic.username).partition(":")
            password = self.secrets.reveal(auth.basic.password) or password
            headers["authorization"] = basic_authorization(name, password)
            self.secrets.add("AUTH_BASIC", headers["authorization"].removeprefix("Basic "))
        elif auth.bearer:
            headers["authorization"] = f"Bearer {auth.bearer.removeprefix('Bearer ')}"
        if (key := auth.api_key) and key.header:
            headers[key.header.lower()] = key.value
        elif key and key.cookie:
            self._cookies[key.cookie] = key.value
        elif key and key.query:
            self._key_parameter = f"{quote_plus(key.query)}={quote_plus(key.value, '${}')}"

    def _filled_headers(self, combination: str) -> tuple[dict[str, str], dict[str, str]]:
        """The headers for any host, and for the source's own, with the `for_each` values."""
        values = dict(parse_qsl(combination))
        # robots.txt and the token URL belong to no combination.
        lacking = self._for_each - values.keys()

        def filled(texts: Mapping[str, str]) -> dict[str, str]:
            kept = (pair for pair in texts.items() if lacking.isdisjoint(placeholders_in(pair[1])))
            return {name: fill(text, values) for name, text in kept}

        public = _DEFAULT_HEADERS | filled(self._public_headers)
        private = filled(self._private_headers)
        cookies = [
            f"{name}={self.secrets.reveal(text).replace(';', '%3B')}"
            for name, text in filled(self._cookies).items()
        ]
        if cookies:
            private["cookie"] = "; ".join(filter(None, (private.get("cookie"), *cookies)))
        for name, value in private.items():
            if odd := next(filter(_is_invisible, value), None):
                what = "a line break" if odd in "\r\n" else f"an invisible character, {_code(odd)}"
                raise UsageError(f"The value for the {name} header has {what}. Remove it.")
        self._by_combination[combination] = public, public | private
        return self._by_combination[combination]

    def _grant(self, url: str, names: set[str]) -> None:
        for granted in trusted_origins(self._masks.real(url)):
            self._names[granted] |= names


def _in_forms_and_functions(spec: Spec) -> list[str]:
    code = (level.requests.code.decode(errors="replace") for level in spec.levels if level.requests)
    # In lower case, it is more likely a piece of a script that the function looks for.
    in_code = [f"${{{name}}}" for name in names_in(*code) if name.isupper()]
    return in_code + [text for submit in spec.submits for text in _labelled(submit.form)]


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
