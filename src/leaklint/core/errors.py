"""Errors whose messages are written for users."""

from __future__ import annotations

from collections.abc import Iterable


class UsageError(ValueError):
    """An option, a settings file or a baseline is wrong, so nothing can be linted."""


class UnreadableError(Exception):
    """A file cannot be analysed at all. The message gives the cause."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt word."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), spellings, n=1, cutoff=0.4)
    return f"; did you mean `{spellings[nearest[0]]}`?" if nearest else ""
