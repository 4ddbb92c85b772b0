"""What has been done to a column. Tables with equal histories hold it in the same units and coding."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from leaklint.engine.domain.values import resolved
from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import (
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
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.split_statement import read_split_call
from leaklint.fixes.reading.uses import changes, is_parameter
from leaklint.fixes.refusal import NoFixError, expect, require, the_only

_STARTS_WITH_CALL = re.compile(r"[\w.]+\(")
_ROW_TESTS = (cst.Slice, cst.Comparison, cst.UnaryOperation, cst.BinaryOperation)


class Event(NamedTuple):
    statement: Statement
    outline: object
    """Equal for two events that do the same to their tables."""
    narrows: bool = False
    """It drops columns, and does nothing else."""


def outline(case: Case, statement: Statement, node: cst.CSTNode | None = None) -> str:
    """The code with its tables' names, and its layout, left out."""
    code = statement.text(node) if node else statement.code
    code = re.sub(r"""("[^"]*"|'[^']*')|\w+|\s+""", lambda it: _outlined(case, it), code)
    return f"{len(statement.ancestors)} {code}"


def _outlined(case: Case, token: re.Match[str]) -> str:
    if token[1]:
        return repr(token[1][1:-1])
    return "_" if token[0] in case.tables else token[0].strip().removeprefix("fit_")


def outlines(events: list[Event]) -> list[object]:
    return [event.outline for event in events]


def history(case: Case, name: str, column: str | None, at: Statement | None = None) -> list[Event]:
    """Latest first, as of the reported statement or one before it. With no `column`, of the whole table."""
    at = at or case.statement
    # What comes later in a loop has happened in its earlier passes.
    limit = case.program.last_of(at.loops[-1]).index + 1 if at.loops else at.index
    events = list(_events(case, name, column, limit))
    # Losing other columns changes no value. It only leaves in doubt whether this one is still there.
    reads = _reads_of(case, name, column, at) if any(it.narrows for it in events) else []
    return [it for it in events if not (it.narrows and reads and reads[0].index > it.statement.index)]


def _reads_of(case: Case, name: str, column: str | None, at: Statement) -> list[Statement]:
    """The statements up to `at` that read the column by its name, latest first."""
    key = re.escape(column or "")
    read = re.compile(rf"""\b{name}(?:\[["']{key}["']\]|\.{key}\b)(?!\s*=[^=])""")
    earlier = (it for it in case.program.with_word(name) if it is at or it.always_precedes(at))
    return [each for each in earlier if column and read.search(each.code)][::-1]


def _events(case: Case, name: str, column: str | None, limit: int) -> Iterator[Event]:
    for statement in reversed(case.program.with_word(name)):
        if statement.index >= limit or statement is case.statement or _only_reads(case, statement, name):
            continue
        if statement.binds(name) or is_parameter(statement, name):
            yield from _from_binding(case, statement, name, column)
            return
        if _may_share(statement, name) and not _names_a_spare(case, statement):
            yield Event(statement, statement)
        elif _is_handed_on(case, statement, name) or (
            changes(statement, name) and not _spares(case, statement, name, column)
        ):
            yield Event(statement, outline(case, statement), _narrows(statement.value))
    raise NoFixError  # it comes from somewhere that cannot be seen


def _narrows(value: cst.BaseExpression | None) -> bool:
    drop = method_call(value, "drop")
    return drop is not None and isinstance(drop.receiver, cst.Name)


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
        own_name = next(it.name for it in case.study.record.bindings if resolved(it.value) is frame)
        require(own_name != name and case.value(own_name) is frame)
        yield from history(case, own_name, column)
        return
    require(statement.always_precedes(case.statement))
    if split := read_split_call(case.program, statement):
        value = next(array.given for array in split.arrays if name in (array.train, array.held))
    else:
        value = the_only(value for target, value in statement.pairs if name_of(target) == name)
    root = name_of(root_of(value))
    if isinstance(value, cst.Call) and called_name(value) == "concat" and not _is_down_rows(value):
        parts = expect(value_given(value, at=0), cst.List).elements
        root = name_of(parts[0].value) if parts else None
    sources = {root} if root and root in case.tables else names_in(value) & case.tables
    if not sources and isinstance(value, cst.Call) and not split:
        named = ((each.keyword.value, each.value) for each in value.args if each.keyword)
        options = sorted((key, statement.text(it)) for key, it in named if key not in KNOWN.reading_extent)
        yield Event(statement, (called_name(value), *options))  # two files that are read alike
    elif len(sources) != 1:
        yield Event(statement, (statement, statement.text(value)))
    else:
        if root not in sources or not _keeps(case, value, column):
            is_one_of_several = split or len(statement.pairs) > 1
            yield Event(
                statement, outline(case, statement, value if is_one_of_several else None), _narrows(value)
            )
        yield from _events(case, sources.pop(), column, statement.index)


def _may_share(statement: Statement, name: str) -> bool:
    """Whether the table gets another name, or goes into a collection, through which it can change."""
    holders = (node for node in statement.nodes if type(node) in (cst.Element, cst.DictElement, cst.Assign))
    return any(name_of(getattr(holder, "value", None)) == name for holder in holders)


def _last_run(case: Case) -> Statement:
    """The last statement that can have run by the reported one, in an earlier pass of its loops."""
    loops = case.statement.loops
    return case.program.last_of(loops[-1]) if loops else case.statement


def _names_a_spare(case: Case, statement: Statement) -> bool:
    """As in `backup = train`, where nothing touches `backup` before the reported statement."""
    target, value = statement.assignment or (None, None)
    spare = name_of(target)
    if not (spare and name_of(value)):
        return False
    others = (each for each in case.program.with_word(spare) if each is not statement)
    return all(each.index > _last_run(case).index and each.scope is statement.scope for each in others)


def _is_handed_on(case: Case, statement: Statement, name: str) -> bool:
    own_calls = (call for call in statement.calls if called_name(call) in case.program.defined)
    return any(name_of(argument.value) == name for call in own_calls for argument in call.args)


def _spares(case: Case, statement: Statement, name: str, column: str | None) -> bool:
    """Whether a change in place leaves the column's values as they are, but for its gaps."""
    node = statement.node
    if statement.assignment and name_of(root_of(statement.assignment[0])) == name:
        target, value = statement.assignment
        access = first_access(target)
        key = column_key(access) if isinstance(access, cst.Subscript) else None
        picked = columns_picked(access) or (listed_in(case, key) if column else None) or None
        return _are_others(picked, column) or _fills(statement, target, value)
    if isinstance(node, cst.Del):
        return _are_others(columns_picked(node.target), column)
    call = statement.value
    if popped := method_call(call, "pop"):
        return _are_others(texts_of(value_given(popped.call, at=0)), column)
    if isinstance(call, cst.Call) and is_in_place(call):
        return _are_others(columns_picked(first_access(call)), column) or _call_keeps(call, column)
    return False


def keeps_off(statement: Statement, name: str, columns: list[str]) -> bool:
    """Whether it only assigns to other columns of the table, if it names the table at all."""
    if name not in statement.words:
        return True
    target = statement.assignment[0] if statement.assignment else None
    picked = columns_picked(first_access(target)) if target and name_of(root_of(target)) == name else None
    return all(_are_others(picked, column) for column in columns)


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


def _keeps(case: Case, value: cst.BaseExpression, column: str | None) -> bool:
    """Whether the expression only copies its table, or picks rows or other columns from it."""
    if called := method_call(value):
        return _call_keeps(called.call, column) and _keeps(case, called.receiver, column)
    if isinstance(value, cst.Subscript):
        table = value.value
        if isinstance(table, cst.Attribute) and table.attr.value in ("loc", "iloc"):
            return column_key(value) is None and _keeps(case, table.value, column)
        key = column_key(value)
        has_column = column in listed_in(case, key)
        return (has_column or isinstance(key, _ROW_TESTS)) and _keeps(case, table, column)
    return isinstance(value, cst.Name)


def listed_in(case: Case, key: cst.CSTNode | None) -> list[str]:
    """The names in a literal list, which may be kept in a variable that has not changed."""
    if isinstance(key, cst.Name):
        name, last = key.value, _last_run(case)
        earlier = (it for it in case.program.with_word(name) if it.index <= last.index)
        writes = [each for each in earlier if changes(each, name) or is_parameter(each, name)]
        key = writes[0].value if len(writes) == 1 and writes[0].assignment else None
    return (texts_of(key) if isinstance(key, cst.List) else None) or []


def columns_meant(case: Case, access: cst.BaseExpression | None) -> list[str]:
    """The columns of `table[key]`, where the key is a list of names, or runs over one in a loop."""
    key = column_key(access) if isinstance(access, cst.Subscript) else None
    name = name_of(key) or ""
    loop = next((each for each in case.statement.loops if each.binds(name)), None)
    if not loop:
        return listed_in(case, key)
    is_rebound = any(changes(each, name) for each in case.program.body_of(loop))
    header = expect(loop.tree, cst.For)
    return listed_in(case, header.iter) if name_of(header.target) and not is_rebound else []


def _call_keeps(call: cst.Call, column: str | None) -> bool:
    if called_name(call) != "drop":
        return called_name(call) in KNOWN.keeps_values and _is_down_rows(call)
    if dropped := dropped_columns(call):
        return _are_others(texts_of(dropped), column)
    return _is_down_rows(call) and value_given(call, "columns", at=1) is None


def _is_down_rows(call: cst.Call) -> bool:
    axis = value_given(call, "axis")
    return axis is None or text_of(axis) == "index" or getattr(axis, "value", None) == "0"
