"""The work that one source spreads over several machines."""
