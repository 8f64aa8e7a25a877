"""Sending `latest` to the databases and folders that a source lists under `deliver`."""
