"""Writes edits, and applies them to files."""
