"""One module for each check, or for a few that count alike. Each yields measures."""
