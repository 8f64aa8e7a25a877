"""Finding selectors that give the last good day's values on a redesigned site."""
