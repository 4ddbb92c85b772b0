"""Names for what a fix has to introduce."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.words import words
from leaklint.fixes.case import Case
from leaklint.fixes.editing.imports import imported
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import called_name
from leaklint.fixes.reading.program import Statement


def variable_for(class_name: str) -> list[str]:
    """What to call an estimator that had no name, best first."""
    parts = words(class_name)
    usual = [KNOWN.variable_for_word[word] for word in parts if word in KNOWN.variable_for_word]
    return [*usual[:1], "_".join(parts)]


def name_estimator(case: Case, class_name: str, at: Statement) -> str:
    """A new name, or one that only ever held this kind of estimator and has served its turn."""
    wishes = variable_for(class_name)
    for name in wishes:
        mentions = [each for each in case.program.with_word(name) if each.mentions(name)]
        is_spent = all(each.index < at.index and each.scope is at.scope for each in mentions)
        is_alike = {class_name in each.words for each in mentions if each.binds(name)} == {True}
        comes_round = any(loop in each.loops for each in mentions for loop in at.loops)
        if (not mentions or (is_spent and is_alike and not comes_round)) and case.draft.claim(name):
            return name
    return case.draft.fresh_name(f"{wishes[-1]}_step")


def says_prepared(name: str) -> bool:
    """Whether a variable of this name would mislead if it held the rows as they were before."""
    return any(word in KNOWN.words_for_prepared for word in words(name))


def class_for_function(case: Case, statement: Statement, call: cst.Call, removed: int = 1) -> tuple[str, str]:
    """How to spell the estimator that remembers what a function such as `scale` learns, and what to call it.

    The fix removes so many calls of the function.
    """
    kind, callee = KNOWN.class_of_function[called_name(call)], call.func
    name = name_estimator(case, kind, statement)
    if isinstance(callee, cst.Attribute):
        return statement.text(callee, {callee.attr: kind}), name
    path = f"sklearn.preprocessing.{kind}"
    return imported(case.program, case.draft, statement, path, [callee] * removed), name
