"""Finds the variable that holds the training rows of a held-out table's column."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

import libcst as cst

from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.values import Frame, Value, resolved
from leaklint.fixes.case import Case
from leaklint.fixes.reading.history import Event, history, outline, outlines
from leaklint.fixes.reading.nodes import name_of
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.uses import owner
from leaklint.fixes.refusal import NoFixError, expect, present, require

_NOTHING_FITS_ABOVE = ("elif", "else", "except", "finally", "case", "def", "class")


def holds_training_rows(case: Case, name: str) -> bool:
    return is_training_table(case, case.value(name))


def is_training_table(case: Case, frame: Value | None) -> bool:
    if not isinstance(frame, Frame) or frame.content.by is not None:
        return False
    rows = frame.content.rows
    return all(contains(rows, it.train) and case.study.separation(rows, it.rows) for it in case.affected)


def counterpart(case: Case, subject: str, column: str | None) -> tuple[str, Statement | None]:
    """The variable with the training rows of the column, as `subject` has it.

    If its own copy of the reported statement has rescaled it already, that statement comes with it.
    """
    wanted = outlines(history(case, subject, column))
    for name, events in _candidates(case, subject, column):
        if outlines(events) == wanted:
            return name, None
        if outlines(events) == [outline(case, case.statement), *wanted]:
            return name, events[0].statement
    raise NoFixError


def earlier_counterpart(case: Case, subject: str, column: str | None) -> tuple[str, Statement]:
    """The variable that had the training rows of the column as `subject` has it, and what ended that."""
    wanted = outlines(history(case, subject, column))
    for name, events in _candidates(case, subject, column):
        with suppress(NoFixError):
            require(len(events) > len(wanted))
            change = events[-len(wanted) - 1].statement
            until = next(
                (it for it in (change, *change.ancestors) if it.always_precedes(case.statement)), None
            )
            require(until and until.scope is case.statement.scope)
            require(present(until).keyword not in _NOTHING_FITS_ABOVE)
            require(outlines(history(case, name, column, until)) == wanted)
            require(all(is_training_table(case, resolved(each.value)) for each in case.bindings(name)))
            return name, present(until)
    raise NoFixError


def _candidates(case: Case, subject: str, column: str | None) -> Iterator[tuple[str, list[Event]]]:
    """The tables of training rows with the column's history in each, the most alike in name first."""
    names = [name for name in sorted(case.tables - {subject}) if holds_training_rows(case, name)]
    for name in sorted(names, key=lambda name: -SequenceMatcher(None, name, subject).ratio()):
        with suppress(NoFixError):
            _require_same_kind(case, name, subject)
            yield name, history(case, name, column)


def _require_same_kind(case: Case, train: str, subject: str) -> None:
    frames = case.frame(train), case.frame(subject)
    require(frames[0].content.shape == frames[1].content.shape)
    require(owner(case.program, case.statement, train) is case.statement.scope)
    deletions = (each for each in case.program.with_word(train) if each.keyword == "del")
    require(not any(each.index < case.statement.index and _deletes(each, train) for each in deletions))
    if any(loop.binds(subject) for loop in case.statement.loops):
        # Each other table of the loop would get these training rows' statistic too.
        passes = (each for each in case.study.record.bindings if each.name == subject)
        loops = case.leak.site.context.loops
        require({resolved(it.value) for it in passes if it.context.loops[:1] == loops[:1]} == set(frames))


def _deletes(statement: Statement, name: str) -> bool:
    target = expect(statement.node, cst.Del).target
    parts = [each.value for each in target.elements] if isinstance(target, cst.Tuple) else [target]
    return name in map(name_of, parts)
