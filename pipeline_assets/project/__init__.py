"""The project folder: paths, settings, secrets and errors."""
