"""Labelled kidney scans: sets, and rounds of correction."""
