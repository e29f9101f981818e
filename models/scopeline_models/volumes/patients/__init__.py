"""What a radiotherapy patient's folder holds."""
