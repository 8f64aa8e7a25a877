"""httpx's transport on libcurl, which costs far less for each request than httpx's own."""

import asyncio
import math
import re
import time

import httpx
import pycurl

from pipeline_assets.archive.compression import TOO_LARGE
from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.curl_options import crawl_options
from pipeline_assets.crawl.fetch_errors import UNTRUSTED, FetchError
from pipeline_assets.extract.urls import usual_port

MAX_SOCKETS = 256
_SECONDS_PER_LOOKUP = 60
# Fixed messages: libcurl's own messages quote hosts, which may be secrets.
_PERMANENT_ERRORS = {
    pycurl.E_URL_MALFORMAT: "is not a usable URL",
    pycurl.E_FILESIZE_EXCEEDED: TOO_LARGE,
    pycurl.E_SSL_CACERT_BADFILE: "cannot be verified: SSL_CERT_FILE holds no certificates",
}
# By OpenSSL's X509_V_ERR code.
_CERTIFICATE_FAULTS = {
    9: "it is not valid yet; check this machine's clock",
    10: "it has expired",
    18: "it is self-signed; to trust it, name it in SSL_CERT_FILE",
    19: "its root is unknown; to trust that, name it in SSL_CERT_FILE",
    20: "the server omits its intermediate certificate, or its issuer is unknown; "
    "add the missing certificate to a bundle, and name that in SSL_CERT_FILE",
}
_TIMED_OUT = "timed out"
_LOST = "connection lost"
_TRANSIENT_ERRORS = {
    pycurl.E_OPERATION_TIMEDOUT: _TIMED_OUT,
    pycurl.E_COULDNT_CONNECT: "could not connect",
    pycurl.E_SSL_CONNECT_ERROR: "TLS handshake failed",
    pycurl.E_PARTIAL_FILE: "body was cut short",
    pycurl.E_UNSUPPORTED_PROTOCOL: "reply was not HTTP",
    # PycURL has this one under its old name only.
    pycurl.E_FTP_WEIRD_SERVER_REPLY: "reply was not HTTP",
}
_LINE_BREAK = re.compile(rb"[\r\n]")


class NetworkTransport(httpx.AsyncBaseTransport):
    """Gives bodies as they came, up to a bound, and follows no redirect. Raises FetchError.

    The path and the query are those of httpx's `target` extension, and the extension `seconds`
    bounds the exchange.
    """

    def __init__(self, guard: AddressGuard, proxy: str | None) -> None:
        self._guard = guard
        self._proxy = proxy
        self._options = crawl_options(proxy)
        self._lookups: dict[str, tuple[list[str], float]] = {}
        self._timed_out_at: dict[bytes, float] = {}
        self._idle: list[pycurl.Curl] = []
        self._transfers = pycurl.AsyncCurlMulti()
        self._transfers.setopt(pycurl.M_MAXCONNECTS, MAX_SOCKETS)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        pinned = [] if self._proxy else await self._pinned(request)
        head: list[bytes] = []
        body: list[bytes] = []
        curl = self._idle.pop() if self._idle else self._new_handle()
        self._set_request(request, curl)
        curl.setopt(pycurl.RESOLVE, pinned)
        curl.setopt(pycurl.HEADERFUNCTION, head.append)
        curl.setopt(pycurl.WRITEFUNCTION, body.append)
        try:
            await self._transfers.add_handle(curl)
        except pycurl.error as error:
            if error.args[0] == pycurl.E_OPERATION_TIMEDOUT and request.url.scheme == "https":
                self._timed_out_at[request.url.netloc] = time.monotonic()
            answered = curl.getinfo(pycurl.RESPONSE_CODE) >= 200
            if not (answered and _is_close_delimited(error, curl, head)):
                raise self._failure(error, curl) from None
        status, content = curl.getinfo(pycurl.RESPONSE_CODE), b"".join(body)
        # The handle would keep the page in memory until its next use.
        body.clear()
        self._idle.append(curl)
        return httpx.Response(status, headers=_headers(head), stream=httpx.ByteStream(content))

    async def aclose(self) -> None:
        await self._transfers.aclose()

    def _new_handle(self) -> pycurl.Curl:
        curl = pycurl.Curl()
        for option, value in self._options.items():
            curl.setopt(option, value)
        return curl

    def _set_request(self, request: httpx.Request, curl: pycurl.Curl) -> None:
        assert isinstance(request.stream, httpx.SyncByteStream), "bodies are small"
        url, target = request.url, request.extensions["target"]
        # To libcurl, "name;" is an empty header, and "name:" drops one that it would add.
        lines = [b"%s: %s" % (n, v) if v.strip() else n + b";" for n, v in request.headers.raw]
        if _LINE_BREAK.search(b"".join((target, *lines))):
            raise FetchError("has a line break in its URL or in a header")
        if self._proxy and url.scheme == "http":
            target = b"http://" + url.netloc + target
        curl.setopt(pycurl.URL, str(url))
        # As part of the URL, its escapes would be put in upper case, which some sites undo.
        curl.setopt(pycurl.REQUEST_TARGET, target)
        curl.setopt(pycurl.HTTPHEADER, [*lines, b"expect:"])
        curl.setopt(pycurl.TIMEOUT_MS, math.ceil(request.extensions["seconds"] * 1000))
        curl.setopt(pycurl.MAXLIFETIME_CONN, self._max_connection_age(url))
        if request.method == "POST":
            curl.setopt(pycurl.POSTFIELDS, b"".join(request.stream))
        else:
            curl.setopt(pycurl.HTTPGET, True)
        # When a kept connection breaks, libcurl would send any request up to five more times.
        sends = iter([pycurl.PREREQFUNC_OK] * (1 if request.method == "POST" else 2))
        curl.setopt(pycurl.PREREQFUNCTION, lambda *_: next(sends, pycurl.PREREQFUNC_ABORT))

    def _max_connection_age(self, url: httpx.URL) -> int:
        """In seconds; 0 is any. Rules out the connections from before the host's last timeout.

        Over HTTP/2 a timeout ends only its stream, so retries would go to the same dead connection.
        """
        timed_out_at = self._timed_out_at.get(url.netloc) if self._timed_out_at else None
        return math.ceil(time.monotonic() - timed_out_at) if timed_out_at else 0

    async def _pinned(self, request: httpx.Request) -> list[str]:
        """For CURLOPT_RESOLVE: connections go only to the addresses that the guard has seen."""
        url, hostname = request.url, request.url.raw_host.decode()
        addresses, good_until = self._lookups.get(hostname, ([], 0.0))
        if time.monotonic() >= good_until:
            try:
                async with asyncio.timeout(request.extensions["seconds"]):
                    found = await self._guard.addresses(hostname)
            except TimeoutError:
                raise FetchError(_TIMED_OUT, retry=True) from None
            addresses = [f"[{ip}]" if ":" in ip else ip for ip in found if ip != hostname]
            self._lookups[hostname] = addresses, time.monotonic() + _SECONDS_PER_LOOKUP
        if not addresses:
            return []
        return [f"{hostname}:{url.port or usual_port(url.scheme)}:{','.join(addresses)}"]

    def _failure(self, error: pycurl.error, curl: pycurl.Curl) -> FetchError:
        code = int(error.args[0])
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            fault = _CERTIFICATE_FAULTS.get(curl.getinfo(pycurl.SSL_VERIFYRESULT))
            # libcurl compares the names itself, so OpenSSL has no code for that.
            fault = "it is for another host" if "subject name" in str(error) else fault
            return FetchError(f"{UNTRUSTED} ({fault})" if fault else UNTRUSTED)
        if code in _PERMANENT_ERRORS:
            return FetchError(_PERMANENT_ERRORS[code])
        reason = _TRANSIENT_ERRORS.get(code, _LOST)
        if curl.getinfo(pycurl.HTTP_CONNECTCODE) >= 300:
            reason = "the proxy refused"
        elif self._proxy and code in (pycurl.E_COULDNT_CONNECT, pycurl.E_COULDNT_RESOLVE_PROXY):
            reason = "could not reach the proxy"
        return FetchError(reason, retry=True)


def _is_close_delimited(error: pycurl.error, curl: pycurl.Curl, head: list[bytes]) -> bool:
    """In HTTP/1, a body of no stated length ends with the connection, even with no close_notify."""
    if curl.getinfo(pycurl.INFO_HTTP_VERSION) == pycurl.CURL_HTTP_VERSION_2_0:
        return False
    if error.args[0] != pycurl.E_RECV_ERROR or "eof" not in str(error).lower():
        return False
    names = {name.lower() for name, _ in _headers(head)}
    return names.isdisjoint((b"content-length", b"transfer-encoding"))


def _headers(lines: list[bytes]) -> list[tuple[bytes, bytes]]:
    """The final response's headers: a proxy's, and interim ones such as 103, come before it."""
    headers: list[tuple[bytes, bytes]] = []
    is_complete = False
    for line in lines:
        name, colon, value = line.partition(b":")
        if line.startswith(b"HTTP/"):
            headers, is_complete = [], False
        elif colon and not is_complete:
            headers.append((name, value.strip()))
        elif line.isspace():
            is_complete = True
    if not is_complete:
        raise FetchError(_LOST, retry=True)
    return headers
