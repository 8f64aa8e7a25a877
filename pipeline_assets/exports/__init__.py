"""Exports: the results of queries, written to files or mailed once a day."""
