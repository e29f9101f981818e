"""Runs a scan bundle."""
