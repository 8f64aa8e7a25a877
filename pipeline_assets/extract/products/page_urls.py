"""URL parts that never raise, for links on a page, which may be malformed."""

from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import SplitResult, parse_qsl, unquote, urljoin, urlsplit

from pipeline_assets.extract.html.browser_tree import BrowserElement


@lru_cache(maxsize=64)
def resolved(link: str, base: str) -> SplitResult | None:
    try:
        parts = urlsplit(urljoin(base, link))
    except ValueError:
        return None
    return parts if parts.scheme in ("http", "https", "") else None


def host(link: str, base: str) -> str:
    parts = resolved(link, base)
    return parts.netloc.lower().removeprefix("www.") if parts else ""


def path(link: str, base: str) -> str:
    parts = resolved(link, base)
    return unquote(parts.path).strip("/").lower() if parts else ""


def query(link: str, base: str) -> set[tuple[str, str]]:
    parts = resolved(link, base)
    return set(parse_qsl(parts.query)) if parts else set()


def is_page(link: str, page: str) -> bool:
    """Whether a link names this page. The page's own URL may carry more parameters."""
    return (
        bool(link) and path(link, page) == path("", page) and query(link, page) <= query("", page)
    )


def in_link_away(boxes: Iterable[BrowserElement], page: str) -> bool:
    """Whether any is a link that opens another page, or another variant of this one."""
    return any(_leads_away(box.get("href", ""), page) for box in boxes if box.tag == "a")


def _leads_away(link: str, page: str) -> bool:
    return (
        not link.startswith("#") and bool(link and resolved(link, page)) and not is_page(link, page)
    )
