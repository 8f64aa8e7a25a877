"""Prices and currencies, in text and in markup."""
