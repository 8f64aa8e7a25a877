"""A row's elements by class name. One pass answers all its `.name` and `tag.name` selectors."""

import re
from functools import lru_cache

from pipeline_assets.extract.html.tree import Element

ClassIndex = dict[str, list[Element]]
CLASS_SELECTOR = re.compile(r"([a-z][a-z0-9]*)?\.([A-Za-z_][\w-]*)", re.ASCII)


def index_classes(root: Element) -> ClassIndex:
    index: ClassIndex = {}
    for element in root.iter("*"):
        if names := element.get("class"):
            for name in _class_names(names):
                if name in index:
                    index[name].append(element)
                else:
                    index[name] = [element]
    return index


@lru_cache(maxsize=4096)
def _class_names(attribute: str) -> frozenset[str]:
    # The white space that cssselect's XPath splits on.
    return frozenset(re.split(r"[ \t\r\n]+", attribute))
