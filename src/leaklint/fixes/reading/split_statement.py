"""The statements that put each side of a split in a variable. That they do split is for the flow to say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import libcst as cst

from leaklint.fixes.reading.nodes import called_name, name_of, names_in, positional, unpacks
from leaklint.fixes.reading.script import Program, Statement
from leaklint.fixes.refusal import require, the_only


class Pick(NamedTuple):
    """As in `X_train = X[:cut]` or `X_train = X.iloc[positions]`."""

    statement: Statement
    target: str
    table: cst.Name
    node: cst.Subscript
    key: cst.BaseSlice


class SplitArray(NamedTuple):
    spelling: str
    given: cst.BaseExpression
    train: str
    held: str
    picks: tuple[Pick, ...] = ()


class SplitCode(NamedTuple):
    statements: list[Statement]
    arrays: list[SplitArray]


def read_split_call(program: Program, statement: Statement) -> SplitCode | None:
    """As in `X_train, X_test, y_train, y_test = train_test_split(X, y)`."""
    target, call = statement.assignment or (None, None)
    if not (isinstance(target, cst.Tuple | cst.List) and isinstance(call, cst.Call)):
        return None
    plain = [element.value for element in target.elements if isinstance(element, cst.Element)]
    names = [name for node in plain if (name := name_of(node))]
    given = [argument.value for argument in positional(call)]
    is_regular = len(set(names)) == len(target.elements) == 2 * len(given) and not unpacks(call)
    if not is_regular or called_name(call) in program.defined:
        return None
    arrays = map(SplitArray, map(statement.text, given), given, names[::2], names[1::2])
    return SplitCode([statement], list(arrays))


def read_picks(program: Program, at: Statement, is_training: Callable[[str], bool]) -> SplitCode:
    """The slices around a statement, or those that open the body of a loop over folds."""
    fold = at.tree if isinstance(at.tree, cst.For) else None
    positions = names_in(fold.target) if fold else set()
    if fold:
        inside = (each for each in program.body_of(at) if each.parent is at)
        at = next((each for each in inside if _picks(each, positions)), at)

    def belongs(statement: Statement) -> bool:
        return statement.parent is at.parent and bool(_picks(statement, positions))

    above = list(takewhile(belongs, reversed(program.statements[: at.index])))
    statements = [*reversed(above), *takewhile(belongs, program.statements[at.index :])]
    picks = [pick for statement in statements for pick in _picks(statement, positions)]
    targets = {pick.target for pick in picks}
    require(picks and len(targets) == len(picks) and not any(each.reads & targets for each in statements))
    by_table: dict[str, list[Pick]] = defaultdict(list)
    for pick in sorted(picks, key=lambda pick: not is_training(pick.target)):
        by_table[pick.table.value].append(pick)
    the_only(tuple("".join(it.statement.text(it.key).split()) for it in pair) for pair in by_table.values())
    arrays = []
    for name, pair in by_table.items():
        require([is_training(pick.target) for pick in pair] == [True, False])
        arrays.append(SplitArray(name, pair[0].table, pair[0].target, pair[1].target, tuple(pair)))
    return SplitCode(statements, arrays)


def _picks(statement: Statement, positions: set[str]) -> list[Pick]:
    """Nothing, unless all that the statement does is pick rows: by these variables, or else by slices."""
    pairs = statement.pairs
    picks = [pick for pair in pairs if (pick := _pick(statement, *pair, positions))]
    return picks if len(picks) == len(pairs) else []


def _pick(
    statement: Statement, target: cst.BaseExpression, value: cst.BaseExpression, positions: set[str]
) -> Pick | None:
    if not (isinstance(target, cst.Name) and isinstance(value, cst.Subscript)):
        return None
    table, (key, *others) = value.value, (element.slice for element in value.slice)
    by_iloc = isinstance(table, cst.Attribute) and table.attr.value == "iloc"
    table = table.value if isinstance(table, cst.Attribute) and by_iloc else table
    is_rows = name_of(key.value) in positions if isinstance(key, cst.Index) else not positions
    if is_rows and isinstance(table, cst.Name) and all(statement.text(each) == ":" for each in others):
        return Pick(statement, target.value, table, value, key)
    return None
