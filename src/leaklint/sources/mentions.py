"""The names that code mentions, read off its text. This decides what need not be parsed."""

from __future__ import annotations

import keyword
import re
import symtable
import warnings
from functools import lru_cache
from typing import NamedTuple


class Mentions(NamedTuple):
    """A superset of what an expression reads: words in format strings count too."""

    variables: frozenset[str]
    attributes: frozenset[str]


_STRING = re.compile(
    r"""'''(?:[^'\\]|\\.|'(?!''))*'''|\"\"\"(?:[^"\\]|\\.|"(?!""))*\"\"\"|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""",
    re.DOTALL,
)
_FORMAT_STRING = re.compile(r"""(?<!\w)(?:[ft]r?|r[ft])['"]""", re.IGNORECASE)
_PLAIN_ASSIGNMENT = re.compile(r"""[\w., ]+(?:\[[^][()]*\] *)?=[^=]""")
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^][(){}]*[)\]}]")
_NOT_AN_EXPRESSION = re.compile(r"[=:;@(\[{]")
_CHANGES_SOMETHING = re.compile(r"inplace|:=|yield")
WORD = re.compile(r"[^\W\d]\w*")
_VARIABLE = re.compile(r"(?<![\w.])[^\W\d]\w*(?!\w|=[^=])")
_ATTRIBUTE = re.compile(r"\.\s*([^\W\d]\w*)")
_LONGEST_LINE = 20_000


@lru_cache(2048)
def expression_mentions(code: str) -> Mentions | None:
    """What a logical line mentions, if it is an expression that assigns nothing."""
    first = WORD.match(code)
    if (first and keyword.iskeyword(first[0])) or len(code) > _LONGEST_LINE or _PLAIN_ASSIGNMENT.match(code):
        return None
    bare = without_strings(code)
    outline, count = bare.removesuffix(";"), 1
    while count:
        outline, count = _INNERMOST_BRACKETS.subn("", outline)
    searched = code if _FORMAT_STRING.search(bare) else bare
    if _NOT_AN_EXPRESSION.search(outline) or _CHANGES_SOMETHING.search(searched):
        return None
    return Mentions(frozenset(_VARIABLE.findall(searched)), frozenset(_ATTRIBUTE.findall(searched)))


def without_strings(code: str) -> str:
    return _STRING.sub("''", code)


def words_in(code: str) -> set[str]:
    return set(WORD.findall(code if _FORMAT_STRING.search(code) else without_strings(code)))


def compiles(code: str) -> bool:
    """Whether this Python accepts the code. It builds no tree, so it is far cheaper than parsing."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            symtable.symtable(code, "<cell>", "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True
