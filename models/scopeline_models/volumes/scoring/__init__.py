"""Scores a scan model, by patient."""
