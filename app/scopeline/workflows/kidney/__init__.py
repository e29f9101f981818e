"""From scans and tables to kidney volumes, rounds of correction and their reports."""
