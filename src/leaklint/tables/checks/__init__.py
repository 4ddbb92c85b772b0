"""One module for each question about the data."""
