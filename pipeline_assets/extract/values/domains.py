"""The `domain` type: the registrable domain, by the bundled Public Suffix List."""

import re
from functools import cache

from ada_url import URL
from publicsuffixlist import PublicSuffixList

from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.shared_hosts import SHARED_BRANDS, SHARED_DOMAINS, SITE_BUILDERS

_NO_DOMAIN = "is not a web address or a domain name"
_MAX_URL_LENGTH = 4096
_SCHEME = re.compile(r"^(?:(?:https?|ftp):)?//|^mailto:", re.IGNORECASE)
_END_OF_AUTHORITY = re.compile(r"[/?#]")
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}")
# Reserved for documentation and tests (RFC 2606), and so not on the list.
_RESERVED_ENDINGS = ("example", "test")


def read_domain(raw: Raw) -> str:
    """In lower case and ASCII, so that every spelling of a name gives one key."""
    full_host = _host(str(raw).strip())
    host = full_host.removeprefix("www.")
    labels = host.split(".")
    for size in (2, 3):
        if ".".join(labels[-size:]) in SITE_BUILDERS:
            return ".".join(labels[-size - 1 :])
    if labels[-1] in _RESERVED_ENDINGS:
        return ".".join(labels[-2:])
    if domain := _all_suffixes().privatesuffix(host):
        return str(domain)
    # A platform's own site, such as github.io, is a suffix for its tenants and a domain as well.
    if _registry_suffixes().privatesuffix(host):
        return host
    # Here "www" is itself the registered name, as in www.gov.uk.
    if _registry_suffixes().privatesuffix(full_host):
        return full_host
    raise InvalidValue("is not a name that can be registered")


def is_shared_host(domain: str) -> bool:
    """Whether unrelated firms share this result of `read_domain`, so that it identifies none."""
    if domain in SHARED_DOMAINS or domain in SITE_BUILDERS:
        return True
    brand, _, suffix = domain.partition(".")
    if brand in SHARED_BRANDS and _registry_suffixes().is_public(suffix):
        return True
    return bool(_all_suffixes().is_public(domain))


def _host(text: str) -> str:
    address = _SCHEME.sub("", text)
    # In "a.com, b.com" the second name would pass for part of a path or a user name.
    authority = _END_OF_AUTHORITY.split(address, maxsplit=1)[0]
    if len(text) > _MAX_URL_LENGTH or not authority or " " in authority or " http" in address:
        raise InvalidValue(_NO_DOMAIN)
    try:
        host = URL(f"http://{authority}").hostname.removesuffix(".")
    except ValueError:
        raise InvalidValue(_NO_DOMAIN) from None
    if not _HOST.fullmatch(host) or authority.count("@") > 1:
        raise InvalidValue(_NO_DOMAIN)
    return host


@cache
def _all_suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False)


@cache
def _registry_suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)
