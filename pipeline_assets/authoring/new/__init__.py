"""Drafting a source file from a URL."""
