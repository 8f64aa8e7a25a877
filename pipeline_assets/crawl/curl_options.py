"""The libcurl options for a whole crawl: limits, proxy and CA certificates."""

import os
import ssl

import certifi
import pycurl

from pipeline_assets.archive.compression import MAX_BODY_BYTES
from pipeline_assets.extract.urls import resolve, usual_port

_BASE_OPTIONS = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    # HTTP/2 where TLS negotiates it. libcurl then multiplexes a host's requests.
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_2TLS,
    pycurl.MAXFILESIZE_LARGE: MAX_BODY_BYTES,
    pycurl.BUFFERSIZE: 2**17,
    pycurl.NOSIGNAL: True,
    # A connection that has been idle for longer may have been dropped silently.
    pycurl.MAXAGE_CONN: 15,
}


def crawl_options(proxy: str | None) -> dict[int, object]:
    return {**_BASE_OPTIONS, **_proxy_options(proxy), **_trusted_certificates()}


def _proxy_options(proxy: str | None) -> dict[int, str | int]:
    """Ignores the environment's proxy variables."""
    if not proxy:
        # Every name is pinned, and libcurl would look through them all for an expired one.
        return {pycurl.PROXY: "", pycurl.DNS_CACHE_TIMEOUT: -1}
    url = resolve(proxy, proxy) or proxy
    # Without a port in the URL, libcurl would take 1080.
    port = usual_port(url.partition(":")[0])
    return {pycurl.PROXY: url, pycurl.NOPROXY: "", pycurl.PROXYPORT: port}


def _trusted_certificates() -> dict[int, str | None]:
    """Python's default certificates, or certifi's. SSL_CERT_FILE and SSL_CERT_DIR change them."""
    paths = ssl.get_default_verify_paths()
    file = os.environ.get("SSL_CERT_FILE") or paths.cafile or certifi.where()
    # Beside a folder, libcurl would read the whole file again for each connection.
    folder = paths.capath if not paths.cafile or "SSL_CERT_DIR" in os.environ else None
    return {
        pycurl.CAINFO: file,
        pycurl.CAPATH: folder,
        pycurl.PROXY_CAINFO: file,
        pycurl.PROXY_CAPATH: folder,
    }
