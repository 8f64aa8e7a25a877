"""The real address of an image that a script would load later, in place of its placeholder."""

import re
from collections.abc import Iterator

from pipeline_assets.extract.html.tree import Element
from pipeline_assets.sources.selector_spec import Selector

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-lazy", "data-original", "data-lazyload", "data-echo"),
    *("data-cfsrc", "data-amsrc", "data-flickity-lazyload", "nitro-lazy-src", "data-bg"),
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset", "data-bgset")
_PLACEHOLDER = re.compile(
    r"^(?:data:|about:|#|$)"
    r"|(?:^|[/_.-])(?:blank|spacer|pixel|transparent|placeholder|lazy|lazyload|loading|loader|1x1"
    r"|spinner|preloader)"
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
        element = image
    others = map(_own_address, _alternatives(element) if is_placeholder(element) else ())
    return next(filter(_is_real, others), None) or _own_address(element)


def is_placeholder(element: Element) -> bool:
    """Whether it is an image whose real address can only be around it."""
    return element.tag == "img" and not _is_real(_own_address(element))


def _alternatives(image: Element) -> Iterator[Element]:
    """The sources of its `picture`, and its copy for browsers that run no scripts."""
    for picture in image.iterancestors("picture"):
        yield from picture.iter("source")
    if (box := image.getparent()) is not None:
        are_copies_first = next(box.iterchildren("img", "noscript")).tag == "noscript"
        beside = image.getprevious() if are_copies_first else image.getnext()
        yield from beside.iter("img") if beside is not None and beside.tag == "noscript" else ()


def _own_address(element: Element) -> str:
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
