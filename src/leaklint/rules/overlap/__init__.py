"""LK2: the same rows are on both sides. These rules claim sameness, so they need proof."""
