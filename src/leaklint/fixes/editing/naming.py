"""Names for what a fix has to introduce."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.catalog.words import words
from leaklint.fixes.editing.draft import Draft
from leaklint.fixes.editing.library_names import imported
from leaklint.fixes.reading.nodes import called_name, columns_picked, snake_case
from leaklint.fixes.reading.script import Program, Statement


def variable_for(class_name: str) -> list[str]:
    """What to call an estimator that had no name, best first."""
    parts = words(class_name)
    usual = [KNOWN.variable_for_word[word] for word in parts if word in KNOWN.variable_for_word]
    return [*usual[:1], "_".join(parts)]


def names_for(access: cst.CSTNode | None, what: str) -> list[str]:
    """What to call something that is learned from these columns, best first."""
    picked = columns_picked(access) or []
    column = snake_case(picked[0]) if len(picked) == 1 else ""
    return [f"{column}_{what}", f"train_{column}_{what}"] if column else [f"train_{what}"]


def says_prepared(name: str) -> bool:
    """Whether a variable of this name would mislead if it held the rows as they were before."""
    return any(word in KNOWN.words_for_prepared for word in words(name))


def stem_for_raw(name: str) -> str:
    """What to call the rows that a variable is prepared from, before `_raw` is added."""
    first = name.partition("_")[0]
    return name if not says_prepared(name) else first if first in ("X", "x", "Y", "y") else "data"


def class_for_function(program: Program, draft: Draft, at: Statement, call: cst.Call) -> str:
    """How to spell the estimator that remembers what a function such as `scale` learns."""
    kind, callee = KNOWN.class_of_function[called_name(call) or ""], call.func
    if isinstance(callee, cst.Attribute):
        return at.text(callee, {callee.attr: kind})
    return imported(program, draft, at, f"sklearn.preprocessing.{kind}", callee)
