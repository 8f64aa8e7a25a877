"""Compiles CSS to a search that matches what parsel matches, in time linear in the tree's size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cssselect
from cssselect.xpath import XPathExpr
from lxml import etree
from parsel.csstranslator import GenericTranslator, HTMLTranslator, css2xpath

from pipeline_assets.extract.html.css_sets import is_one_scan, match_by_sets
from pipeline_assets.extract.html.tree import Element

# Up to this many elements, one XPath is the quicker way, though its time grows with their square.
_FEW_ELEMENTS = 5000
# With `~`, it grows with their cube.
_FEW_SIBLINGS = 200


class _NearestSibling:
    """Faster XPath for sibling tests: cssselect checks every sibling, where the nearest decides."""

    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return left.join("/following-sibling::*[1]/self::", right)

    def xpath_child_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        # With a bare `/`, parsel takes the end of `a + * > *::text` for that of `a *::text`.
        return left.join("/child::", right)

    def xpath_first_child_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return xpath.add_condition("not(preceding-sibling::*[1])")

    def xpath_last_child_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return xpath.add_condition("not(following-sibling::*[1])")

    def xpath_only_child_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return self.xpath_last_child_pseudo(self.xpath_first_child_pseudo(xpath))

    def xpath_first_of_type_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return xpath.add_condition(f"not(preceding-sibling::{xpath.element}[1])")

    def xpath_last_of_type_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return xpath.add_condition(f"not(following-sibling::{xpath.element}[1])")

    def xpath_only_of_type_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return self.xpath_last_of_type_pseudo(self.xpath_first_of_type_pseudo(xpath))


class _HtmlTranslator(_NearestSibling, HTMLTranslator):
    pass


class _XmlTranslator(_NearestSibling, GenericTranslator):
    pass


_HTML, _XML = _HtmlTranslator(), _XmlTranslator()


def css_fault(css: str) -> str | None:
    """The syntax error, if there is one."""
    try:
        css2xpath(css)
    except cssselect.SelectorError as error:
        return str(error)
    return None


def compile_css(css: str, is_xml: bool) -> Callable[[Element], Any]:
    """A search from the root of a tree, for a list of elements and strings in document order."""
    translator = _XML if is_xml else _HTML
    compiled = partial(etree.XPath, regexp=False, smart_strings=False)
    selectors = cssselect.parse(css)
    if is_one_scan(selectors):
        return compiled(translator.css_to_xpath(css))
    many = f"descendant::*[{_FEW_SIBLINGS if '~' in css else _FEW_ELEMENTS}]"
    # The size is tested within the search, which spares each row a second call.
    if_small = compiled(translator.css_to_xpath(css, f"self::*[not({many})]/descendant-or-self::"))
    is_large = compiled(many)
    return lambda root: (
        if_small(root) or (match_by_sets(selectors, translator, root) if is_large(root) else [])
    )
