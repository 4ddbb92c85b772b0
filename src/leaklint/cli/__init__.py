"""The `leaklint` and `leaklint-data` commands."""
