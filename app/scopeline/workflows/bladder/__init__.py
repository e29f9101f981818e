"""Bladder volume from files, a table of scans or a live source."""
