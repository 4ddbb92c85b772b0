"""Repairs leaks. `proposing` and `checking` work on one analysis; `applying` and `diff` on whole files.

Nothing is imported here, so that writing and showing fixes needs no LibCST.
"""
