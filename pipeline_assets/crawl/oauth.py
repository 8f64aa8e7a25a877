"""OAuth 2 access tokens, which are renewed when they expire and are kept only in memory."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl, quote_plus, urlencode

import orjson

from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.credentials import ACCESS_TOKEN, basic_authorization
from pipeline_assets.crawl.fetch_errors import CannotFetch, FetchError
from pipeline_assets.extract.urls import Masks
from pipeline_assets.project.errors import UsageError, required_extra
from pipeline_assets.project.secrets import Secrets
from pipeline_assets.sources.auth_spec import OAuth2

_JWT_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_JWT_SECONDS = 3600
# A token is renewed this much early, or after nine tenths of a shorter life.
_EARLY_SECONDS = 30
_FIX = "Check the values under `auth.oauth2`."


class OAuthToken:
    def __init__(
        self, settings: OAuth2, secrets: Secrets, send: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._settings, self._secrets, self._send = settings, secrets, send
        self._refresh_token = secrets.reveal(settings.refresh_token or "")
        self._uses_basic = False
        self._token, self._good_until = "", 0.0
        self._renewing = asyncio.Lock()

    async def current(self) -> str:
        """The token, which the secrets then have as ACCESS_TOKEN."""
        async with self._renewing:
            if time.monotonic() >= self._good_until:
                await self._renew()
            return self._token

    def refused(self, token: str) -> None:
        if token == self._token:
            self._good_until = 0

    async def _renew(self) -> None:
        asked_at = time.monotonic()
        status, reply = await self._ask()
        # RFC 6749, 2.3.1: a server need not take the secret in the form.
        if status in (400, 401) and self._settings.client_secret and not self._token:
            self._uses_basic = True
            if (second := await self._ask())[0] == 200:
                status, reply = second
        token = reply.get("access_token")
        if status != 200 or not (isinstance(token, str) and token.isprintable() and token):
            said = ": ".join(str(reply[k]) for k in ("error", "error_description") if k in reply)
            detail = " ".join(self._secrets.conceal(said).split())[:200].rstrip(".")
            problem = f"the token URL answered {status} ({detail or 'no `access_token`'})"
            raise CannotFetch(problem, _FIX)
        self._token = token
        self._secrets.add(ACCESS_TOKEN, token)
        if self._refresh_token and isinstance(rotated := reply.get("refresh_token"), str):
            self._refresh_token = rotated
            self._secrets.add("AUTH_REFRESH_TOKEN", rotated)
        seconds = _lifetime(reply.get("expires_in"))
        self._good_until = asked_at + max(seconds - _EARLY_SECONDS, seconds * 0.9)

    async def _ask(self) -> tuple[int, dict[str, Any]]:
        settings, reveal = self._settings, self._secrets.reveal
        written = self._secrets.reveal_url(settings.token_url)
        if not (url := Masks().page(written, written)):
            raise UsageError(f"auth.oauth2.token_url does not give a web address. {_FIX}")
        headers = {"accept": "application/json"}
        client = {"client_id": reveal(settings.client_id)}
        form = self._grant(written)
        if settings.client_secret:
            client["client_secret"] = reveal(settings.client_secret)
        if self._uses_basic:
            headers["authorization"] = basic_authorization(*map(quote_plus, client.values()))
        elif settings.client_secret or not settings.private_key:
            form |= client
        form |= {name: reveal(value) for name, value in settings.form.items()}
        headers |= {name.lower(): reveal(value) for name, value in settings.headers.items()}
        try:
            response = await self._send(Request(url, urlencode(form), "form", (*headers.items(),)))
        except FetchError as error:
            raise CannotFetch(f"the token URL failed: {error.reason}", "Run again.") from None
        return response.status, _fields(response.body)

    def _grant(self, audience: str) -> dict[str, str]:
        scope = {"scope": " ".join(self._settings.scope)} if self._settings.scope else {}
        if self._settings.private_key:
            return {"grant_type": _JWT_GRANT, "assertion": self._assertion(audience, scope)}
        if self._refresh_token:
            return {"grant_type": "refresh_token", "refresh_token": self._refresh_token} | scope
        return {"grant_type": "client_credentials"} | scope

    def _assertion(self, audience: str, scope: dict[str, str]) -> str:
        with required_extra("jwt", "`auth.oauth2.private_key`"):
            import jwt
            from cryptography.hazmat.primitives.serialization import load_pem_private_key

        settings, reveal = self._settings, self._secrets.reveal
        # A service account's JSON file, and so a line of `.env`, spells its line breaks.
        pem = reveal(settings.private_key or "").replace("\\n", "\n").encode()
        client, now = reveal(settings.client_id), int(time.time())
        claims = {"iss": client, "sub": client, "aud": audience, "iat": now} | scope
        try:
            key: Any = load_pem_private_key(pem, reveal(settings.passphrase or "").encode() or None)
            return jwt.encode(claims | {"exp": now + _JWT_SECONDS}, key, algorithm="RS256")
        except (ValueError, TypeError, jwt.PyJWTError):
            raise UsageError(
                "auth.oauth2.private_key is not an RSA key in PEM, or its `passphrase` is wrong."
            ) from None


def _fields(body: bytes) -> dict[str, Any]:
    try:
        reply = orjson.loads(body)
    except orjson.JSONDecodeError:
        return dict(parse_qsl(body.decode(errors="replace")))
    return reply if isinstance(reply, dict) else {}


def _lifetime(stated: Any) -> float:
    """Without one, a token is used until it is refused."""
    try:
        return seconds if (seconds := float(stated)) > 0 else math.inf
    except (TypeError, ValueError):
        return math.inf
