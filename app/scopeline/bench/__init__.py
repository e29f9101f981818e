"""Timed runs of the real window and pipeline, and their report."""
