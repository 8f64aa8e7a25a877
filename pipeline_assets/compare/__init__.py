"""Comparisons: matching products across shops, and their prices in one currency."""
