"""Data frames and arrays."""
