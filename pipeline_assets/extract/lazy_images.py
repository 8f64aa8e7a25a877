"""The real address of an image that a script would load later, in place of its placeholder."""

import re

from pipeline_assets.extract.html.tree import Element
from pipeline_assets.sources.selector_spec import Selector

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-lazy", "data-original", "data-lazyload", "data-echo"),
    *("data-cfsrc", "data-amsrc", "data-flickity-lazyload", "nitro-lazy-src", "data-bg"),
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset", "data-bgset")
_PLACEHOLDER = re.compile(
    r"^(?:data:|about:|#|$)"
    r"|(?:^|[/_.-])(?:blank|spacer|pixel|transparent|placeholder|lazy|lazyload|loading|loader|1x1)"
    r"\.(?:gif|png|svg|jpe?g|webp)(?:\?|$)",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"/|\.[a-zA-Z]")
# A URL may hold commas, so only one that ends it or its size parts two candidates.
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?")
_SRC_OF_IMAGE = re.compile(
    r"(img[^\s,]*|[^,]*[\s>]img[^\s,]*)::attr\(src\)|([^|]*\bimg(?:\[[^]]*])*)/@src"
)


def image_address(element: Element) -> str:
    """The element's lazy address, or its `src`, or the largest in its `srcset`; or nothing."""
    if element.tag == "picture" and (image := element.find(".//img")) is not None:
        sources = (image_address(e) for e in (image, *element.iter("source")))
        return next(filter(_is_real, sources), image.get("src", ""))
    source = element.get("src", "").strip()
    lazy = [_with_width(element, element.get(name, "").strip()) for name in _LAZY_SOURCES]
    lazy += (_largest(element.get(name, "")) for name in _LAZY_SETS)
    # Some sites keep a flag in these attributes, as in `data-lazy="true"`.
    candidates = (*filter(_ADDRESS.search, lazy), source, _largest(element.get("srcset", "")))
    return next(filter(_is_real, candidates), source)


def on_whole_images(selector: Selector) -> Selector:
    """Turns `img::attr(src)` into `img`, whose other attributes may have the real address."""
    if selector.regex or selector.jmespath:
        return selector
    return selector.model_copy(
        update={
            "query": selector.query and _without_src(selector.query),
            "css": tuple(map(_without_src, selector.css)),
            "xpath": tuple(map(_without_src, selector.xpath)),
        }
    )


def _without_src(query: str) -> str:
    return (found[1] or found[2]) if (found := _SRC_OF_IMAGE.fullmatch(query.strip())) else query


def _is_real(address: str) -> bool:
    return "{width}" not in address and not _PLACEHOLDER.search(address)


def _with_width(element: Element, address: str) -> str:
    """Fills lazysizes' `{width}` with the largest of `data-widths`."""
    widths = re.findall(r"\d{1,5}", element.get("data-widths", "")) if "{" in address else None
    return address.replace("{width}", max(widths, key=int)) if widths else address


def _largest(srcset: str) -> str:
    candidates = _CANDIDATE.findall(srcset)
    return max(candidates, key=lambda found: float(found[1] or 1))[0] if candidates else ""
