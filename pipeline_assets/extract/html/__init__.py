"""The interface to the HTML engines. No other package imports one.

tree          `Element`, the tree that selectors search: parse, copy, serialise (lxml, parsel)
xml_tree      `parse_xml`, the same tree from XML (lxml)
css, xpath    `compile_css`, `compile_xpath` and their syntax checks (cssselect, parsel, lxml)
scanner       `scanner_for`, which matches simple selectors without a tree (frostwork)
browser_tree  `BrowserElement`, the tree that `schema` fields read (turbohtml)
style_rules   `StyleRules`, what a page hides or strikes out, for both kinds of element
text          `element_text`, for both kinds of element

Elements are the engines' own objects, with lxml's ElementTree API: a wrapper would slow every page.
Nothing is re-exported here, so that a module loads only the engines that it imports.
"""
