"""Drafting a source from a URL, and repairing one after a redesign."""
