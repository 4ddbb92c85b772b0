"""Follows a program with abstract values, and records what it does with its data."""
