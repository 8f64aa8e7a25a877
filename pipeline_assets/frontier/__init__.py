"""Which pages make up a crawl. Crawling and parsing both follow the source with this code."""
