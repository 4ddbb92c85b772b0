"""LK1: something is learned from held-out rows."""
