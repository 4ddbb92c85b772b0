"""Turns users' text into HTML that stays text."""

from __future__ import annotations

import re
from html import escape

from leaklint.formats.escaping import printable

_QUOTED_CODE = re.compile("`([^`]+)`")


def text(words: str) -> str:
    """Safe both between tags and in a quoted attribute."""
    return escape(printable(words))


def prose(message: str) -> str:
    """A message, with what it has in backticks set as code."""
    return _QUOTED_CODE.sub(r"<code>\1</code>", text(message))
