"""Follows values backwards through the record, to prove what a repair relies on."""
