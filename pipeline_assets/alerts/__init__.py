"""Alerts, heartbeats and the report."""
