"""Python itself: follows a syntax tree with abstract values."""
