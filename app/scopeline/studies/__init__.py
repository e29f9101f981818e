"""The measurement studies: from a mask to a figure."""
