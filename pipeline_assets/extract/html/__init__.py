"""HTML and XML: the parsers, CSS matching, and the text of elements."""
