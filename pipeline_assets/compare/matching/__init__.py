"""Which listings of a shop are which products. It needs no labels and no network."""
