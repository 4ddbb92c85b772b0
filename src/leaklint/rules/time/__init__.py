"""LK4: the model sees the future."""
