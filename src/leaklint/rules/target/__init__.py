"""LK6: the target is among the features. These rules claim sameness, so they need proof."""
