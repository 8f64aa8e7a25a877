"""The URL frontier and page parser, shared by crawling and by replaying the archive."""
