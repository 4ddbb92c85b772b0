"""Recognises a plain statistic of a table or of its columns, such as `df["age"].median()`."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from leaklint.fixes.editing.draft import Draft
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import (
    called_name,
    columns_picked,
    method_call,
    name_of,
    names_in,
    positional,
    snake_case,
)
from leaklint.fixes.reading.program import Statement


class Statistic(NamedTuple):
    call: cst.Call
    table: cst.Name
    access: cst.BaseExpression | None
    """The table with its choice of columns, unless all of it is summarised."""

    @property
    def column(self) -> str | None:
        picked = columns_picked(self.access)
        return picked[0] if picked and len(picked) == 1 else None

    @property
    def is_centre(self) -> bool:
        return called_name(self.call) in KNOWN.centres

    def variable_names(self, table: str) -> list[str]:
        """What to call its value, best first."""
        what, column = str(called_name(self.call)), snake_case(self.column or "")
        return [f"{column}_{what}", f"{table}_{column}_{what}"] if column else [f"{table}_{what}"]


class StatisticVariables:
    """New variables that keep statistics of the training rows. Equal spellings share one."""

    def __init__(self, draft: Draft, train: str) -> None:
        self._draft = draft
        self._train = train
        self._names: dict[str, str] = {}

    def name(self, statistic: Statistic, spelling: str) -> str:
        if spelling not in self._names:
            self._names[spelling] = self._draft.fresh_name(*statistic.variable_names(self._train))
        return self._names[spelling]

    @property
    def assignments(self) -> list[str]:
        return [f"{name} = {spelling}" for spelling, name in self._names.items()]


def read_statistic(node: cst.CSTNode, tables: set[str]) -> Statistic | None:
    called = method_call(node, *KNOWN.centres, *KNOWN.spreads)
    if not called:
        return None
    subject, options = called.receiver, list(called.call.args)
    if name_of(subject) and name_of(subject) not in tables and positional(called.call):  # np.mean(table)
        subject = options.pop(0).value
    axes = [each.value for each in options if name_of(each.keyword) == "axis" or not each.keyword]
    is_down_rows = all(isinstance(axis, cst.Float) or getattr(axis, "value", None) == "0" for axis in axes)
    if not is_down_rows or any(names_in(each) & tables for each in options):
        return None
    if (complete := method_call(subject, "dropna")) and not complete.call.args:
        subject = complete.receiver
    if isinstance(subject, cst.Attribute) and subject.attr.value in KNOWN.row_wise_attributes:
        subject = subject.value
    if isinstance(subject, cst.Name):
        return Statistic(called.call, subject, None)
    picks_columns = columns_picked(subject) or _is_keyed_by_variable(subject, tables)
    if picks_columns and isinstance(table := getattr(subject, "value", None), cst.Name):
        return Statistic(called.call, table, subject)
    return None


def statistics_in(statement: Statement, tables: set[str]) -> list[Statistic]:
    return [found for call in statement.calls if (found := read_statistic(call, tables))]


def _is_keyed_by_variable(node: cst.CSTNode, tables: set[str]) -> bool:
    """As in `df[column]`, where a mask would pick rows instead."""
    if not (isinstance(node, cst.Subscript) and len(node.slice) == 1):
        return False
    key = node.slice[0].slice
    return isinstance(key, cst.Index) and isinstance(key.value, cst.Name) and key.value.value not in tables
