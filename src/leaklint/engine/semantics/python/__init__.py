"""Python's own values: numbers, texts, lists, dictionaries and their operators."""
