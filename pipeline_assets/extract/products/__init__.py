"""`schema` fields: a page's main product or organisation, read without selectors."""
