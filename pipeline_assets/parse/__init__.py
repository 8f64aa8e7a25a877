"""Parsing an archived crawl: rows, duplicates and quarantine."""
