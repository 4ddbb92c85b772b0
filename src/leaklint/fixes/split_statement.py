"""A statement of the form `X_train, X_test, y_train, y_test = train_test_split(X, y)`."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from leaklint.fixes.nodes import called_name, name_of, positional, unpacks
from leaklint.fixes.program import Program, Statement


class SplitArray(NamedTuple):
    given: cst.BaseExpression
    train: str
    held: str


class SplitStatement(NamedTuple):
    statement: Statement
    call: cst.Call
    arrays: list[SplitArray]


def read_split(program: Program, statement: Statement) -> SplitStatement | None:
    """By its shape alone. That it is a split is for the flow to say."""
    target, call = statement.assignment or (None, None)
    if not (isinstance(target, cst.Tuple | cst.List) and isinstance(call, cst.Call)):
        return None
    plain = [element.value for element in target.elements if isinstance(element, cst.Element)]
    names = [name for node in plain if (name := name_of(node))]
    given = [argument.value for argument in positional(call)]
    is_regular = len(set(names)) == len(target.elements) == 2 * len(given) and not unpacks(call)
    if not is_regular or called_name(call) in program.defined:
        return None
    return SplitStatement(statement, call, list(map(SplitArray, given, names[::2], names[1::2])))
