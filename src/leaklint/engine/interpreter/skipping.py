"""Passing over statements that only print, plot or look, without parsing them."""

from __future__ import annotations

from leaklint.catalog import Catalog, Entry
from leaklint.engine.domain.marks import Compared, Fitted, Learned, Predicted, Scored, has, only
from leaklint.engine.domain.values import (
    Const,
    Either,
    Frame,
    Library,
    Map,
    Range,
    Scalar,
    Seq,
    Unknown,
    Value,
    walk,
)
from leaklint.engine.interpreter.state import State
from leaklint.engine.interpreter.variables import library_path
from leaklint.engine.syntax import Postponed
from leaklint.sources.mentions import Mentions

# Given tables that no model has touched, these behaviours change nothing and record nothing.
_PURE = frozenset(
    """
    accessor aggregate among apply blank build by-period cumulative columns combine cut date distinct
    dummies entries extreme fill filter is-na group ignore index list look-up member-of merge mix nonzero
    path pivot pivot-table plain positions query random rename rows same sample select set-index setting
    shape shift size slice sort sorted statistic subset sweep test transpose unknown-columns where window zip
    """.split()  # noqa: SIM905
)
_KINDS_OF_RECEIVER = ("table", "table-attribute", "list", "dict", "names", "scalar", "duck", "write")
_FROM_A_MODEL = frozenset([Predicted, Compared, Scored, Fitted])
_PLAIN = (Const, Scalar, Frame, Seq, Map, Range, Either)


def run_postponed(state: State, postponed: Postponed) -> None:
    if _cannot_matter(state, postponed.mentions):
        return
    outer, state.locator = state.locator, postponed.statement
    try:
        state.execute(postponed.statement.node)
    finally:
        state.locator = outer


def _cannot_matter(state: State, mentions: Mentions) -> bool:
    catalog, hints = state.catalog, state.hints
    if has(state.control, Scored) or hints.time_columns or hints.group_columns:
        return False
    if not all(_is_pure_method(catalog, name) for name in mentions.attributes):
        return False
    for name in mentions.variables:
        cell = state.scope.find(name)
        value = cell.content if cell else None
        path = value.path if isinstance(value, Library) else None if value else library_path(state, name)
        if path and not _is_pure_library(catalog, path, mentions.attributes):
            return False
        if value and not path and not all(map(_is_plain_data, walk(value))):
            return False
    return True


def _is_pure(entry: Entry | None) -> bool:
    return entry is None or (entry.does in _PURE and not entry.facts.in_place)


def _is_pure_method(catalog: Catalog, name: str) -> bool:
    return all(map(_is_pure, catalog.methods_named(name, _KINDS_OF_RECEIVER)))


def _is_pure_library(catalog: Catalog, path: str, attributes: frozenset[str]) -> bool:
    if catalog.has_own_entries:
        return False
    return _is_pure(catalog.function(path)) and all(
        _is_pure(catalog.function(f"{path}.{name}")) for name in attributes
    )


def _is_plain_data(value: Value) -> bool:
    is_plain = type(value) in _PLAIN or (isinstance(value, Unknown) and value.frame is not None)
    marks = value.own_marks()
    kinds = set(map(type, marks))
    if not is_plain or kinds & _FROM_A_MODEL:
        return False
    # Statistics that meet in one expression become one cause, even in a plot.
    learned = only(marks, Learned) if Learned in kinds else ()
    return not any(mark.use is None and mark.learning.is_hand_written for mark in learned)
