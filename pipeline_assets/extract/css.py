"""parsel's translation of CSS into XPath, less the parts that are quadratic on a long list."""

from cssselect.xpath import XPathExpr
from parsel.csstranslator import GenericTranslator, HTMLTranslator


class _Neighbours:
    """cssselect looks at all of an element's siblings, where the nearest one decides."""

    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return left.join("/following-sibling::*[1]/self::", right)

    def xpath_first_child_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return xpath.add_condition("not(preceding-sibling::*[1])")

    def xpath_last_child_pseudo(self, xpath: XPathExpr) -> XPathExpr:
        return xpath.add_condition("not(following-sibling::*[1])")


class HtmlTranslator(_Neighbours, HTMLTranslator):
    pass


class XmlTranslator(_Neighbours, GenericTranslator):
    pass
