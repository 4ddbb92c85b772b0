"""The abstract values that the interpreter computes with: rows, columns, and what they have learned."""
