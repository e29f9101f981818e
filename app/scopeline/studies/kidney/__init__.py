"""From kidney masks to left, right and total volume, and how those agree."""
