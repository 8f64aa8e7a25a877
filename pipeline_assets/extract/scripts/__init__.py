"""The data in a page's scripts, for `{script: KEY}`. No script is run."""
