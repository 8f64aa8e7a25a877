"""Crawling over the network: politeness, retries and download handlers."""
