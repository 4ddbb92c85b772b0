"""Reads the statements around a leak, for the repairs."""
