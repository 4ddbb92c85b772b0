"""Splits, transformers, models, training loops and scores."""
