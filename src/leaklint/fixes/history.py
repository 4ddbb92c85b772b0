"""What has been done to a column. Tables with equal histories hold it in the same units and coding."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.nodes import (
    called_name,
    column_key,
    columns_picked,
    dropped_columns,
    first_access,
    is_in_place,
    method_call,
    name_of,
    names_in,
    root_of,
    text_of,
    texts_of,
    value_given,
    walk,
)
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import NoFixError, present, require, the_only
from leaklint.fixes.split_statement import read_split
from leaklint.fixes.uses import changes, is_parameter

_STARTS_WITH_CALL = re.compile(r"[\w.]+\(")
_ROW_TESTS = (cst.Slice, cst.Comparison, cst.UnaryOperation, cst.BinaryOperation)


class Event(NamedTuple):
    statement: Statement
    outline: object
    """Equal for two events that do the same to their tables."""


def outline(case: Case, statement: Statement) -> str:
    """The statement with its tables' names, and its layout, left out."""
    code = re.sub(r"""("[^"]*"|'[^']*')|\w+|\s+""", lambda it: _outlined(case, it), statement.code)
    return f"{len(statement.ancestors)} {code}"


def _outlined(case: Case, token: re.Match[str]) -> str:
    if token[1]:
        return repr(token[1][1:-1])
    return "_" if token[0] in case.tables else token[0].strip().removeprefix("fit_")


def history(case: Case, name: str, column: str | None) -> list[Event]:
    """Latest first, as of the reported statement. Without a `column`, it is of the whole table."""
    loops = case.statement.loops
    # What comes later in a loop has happened in its earlier passes.
    limit = case.program.last_of(loops[-1]).index + 1 if loops else case.statement.index
    return list(_events(case, name, column, limit))


def _events(case: Case, name: str, column: str | None, limit: int) -> Iterator[Event]:
    for statement in reversed(case.program.with_word(name)):
        if statement.index >= limit or statement is case.statement or _only_reads(case, statement, name):
            continue
        if statement.binds(name) or is_parameter(statement, name):
            yield from _from_binding(case, statement, name, column)
            return
        if _may_share(statement, name):
            yield Event(statement, statement)
        elif _is_handed_on(case, statement, name) or (
            changes(statement, name) and not _spares(statement, name, column)
        ):
            yield Event(statement, outline(case, statement))
    raise NoFixError  # it comes from somewhere that cannot be seen


def _only_reads(case: Case, statement: Statement, name: str) -> bool:
    """Settles most statements without parsing them."""
    risky = ("inplace", *KNOWN.mutating_methods, *KNOWN.mutating_functions, *case.program.defined)
    if not statement.words.isdisjoint(risky) or statement.keyword in ("for", "with", "del", "import", "from"):
        return False
    is_call_of_other = statement.keyword != name and _STARTS_WITH_CALL.match(statement.code)
    return bool(is_call_of_other) or "=" not in statement.code or statement.keyword in ("if", "elif")


def _from_binding(case: Case, statement: Statement, name: str, column: str | None) -> Iterator[Event]:
    if statement.keyword == "for" and statement in case.statement.loops:
        frame = case.frame(name)
        own_name = the_only(it for it in case.aliases(frame) - {name} if case.value(it) is frame)
        yield from history(case, own_name, column)
        return
    require(statement.always_precedes(case.statement))
    if split := read_split(case.program, statement):
        value = next(array.given for array in split.arrays if name in (array.train, array.held))
    else:
        target, value = present(statement.assignment)
        require(name_of(target))
    root = name_of(root_of(value))
    sources = {root} if root and root in case.tables else names_in(value) & case.tables
    if not sources and isinstance(value, cst.Call) and not split:
        options = sorted(
            statement.text(each.value) + each.keyword.value for each in value.args if each.keyword
        )
        yield Event(statement, (called_name(value), *options))  # two files that are read alike
    elif len(sources) != 1:
        yield Event(statement, (statement, statement.text(value)))
    else:
        if root not in sources or not _keeps(value, column):
            yield Event(statement, statement.text(value) if split else outline(case, statement))
        yield from _events(case, sources.pop(), column, statement.index)


def _may_share(statement: Statement, name: str) -> bool:
    """Whether the table gets another name, or goes into a collection, through which it can change."""
    nodes = walk(statement.tree) if statement.tree else []
    holders = (node for node in nodes if isinstance(node, cst.Element | cst.DictElement | cst.Assign))
    return any(name_of(holder.value) == name for holder in holders)


def _is_handed_on(case: Case, statement: Statement, name: str) -> bool:
    own_calls = (call for call in statement.calls if called_name(call) in case.program.defined)
    return any(name_of(argument.value) == name for call in own_calls for argument in call.args)


def _spares(statement: Statement, name: str, column: str | None) -> bool:
    """Whether a change in place leaves the column's values as they are, but for its gaps."""
    node = statement.node
    if statement.assignment and name_of(root_of(statement.assignment[0])) == name:
        target, value = statement.assignment
        picked = columns_picked(first_access(target))
        return _are_others(picked, column) or _fills(statement, target, value)
    if isinstance(node, cst.Del):
        return _are_others(columns_picked(node.target), column)
    call = statement.value
    if popped := method_call(call, "pop"):
        return _are_others(texts_of(value_given(popped.call, at=0)), column)
    if isinstance(call, cst.Call) and is_in_place(call):
        return _are_others(columns_picked(first_access(call)), column) or _call_keeps(call, column)
    return False


def _are_others(picked: list[str] | None, column: str | None) -> bool:
    return column is not None and picked is not None and column not in picked


def _fills(statement: Statement, target: cst.BaseExpression, value: cst.BaseExpression) -> bool:
    if any(method_call(node, "isnull", "isna") for node in walk(target)):
        return True
    if rounded := method_call(value, "round"):
        value = rounded.receiver
    filled = method_call(value, "fillna")
    return filled is not None and _same_column(statement, filled.receiver, target)


def _same_column(statement: Statement, one: cst.BaseExpression, other: cst.BaseExpression) -> bool:
    is_same_table = name_of(root_of(one)) == name_of(root_of(other))
    picked = columns_picked(one)
    is_same_name = picked is not None and picked == columns_picked(other)
    return is_same_table and (is_same_name or statement.text(one) == statement.text(other))


def _keeps(value: cst.BaseExpression, column: str | None) -> bool:
    """Whether the expression only copies its table, or picks rows or other columns from it."""
    if called := method_call(value):
        return _call_keeps(called.call, column) and _keeps(called.receiver, column)
    if isinstance(value, cst.Subscript):
        table = value.value
        if isinstance(table, cst.Attribute) and table.attr.value in ("loc", "iloc"):
            return column_key(value) is None and _keeps(table.value, column)
        key = column_key(value)
        has_column = isinstance(key, cst.List) and column in (texts_of(key) or ())
        return (has_column or isinstance(key, _ROW_TESTS)) and _keeps(table, column)
    return isinstance(value, cst.Name)


def _call_keeps(call: cst.Call, column: str | None) -> bool:
    axis = value_given(call, "axis")
    is_down_rows = axis is None or text_of(axis) == "index" or getattr(axis, "value", None) == "0"
    if called_name(call) != "drop":
        return called_name(call) in KNOWN.keeps_values and is_down_rows
    if dropped := dropped_columns(call):
        return _are_others(texts_of(dropped), column)
    return is_down_rows and value_given(call, "columns", at=1) is None
