"""Drafting a source from a URL, and mending one after a redesign."""
