"""LK5: one entity's rows are on both sides."""
