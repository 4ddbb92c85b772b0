"""Finds the variable that holds the training rows of a held-out table's column."""

from __future__ import annotations

from difflib import SequenceMatcher

import libcst as cst

from leaklint.domain.relations import contains
from leaklint.domain.values import Frame, resolved
from leaklint.fixes.case import Case
from leaklint.fixes.history import history, outline, outlines
from leaklint.fixes.nodes import name_of
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import NoFixError, expect, require
from leaklint.fixes.uses import owner


def holds_training_rows(case: Case, name: str) -> bool:
    frame = case.value(name)
    if not isinstance(frame, Frame) or frame.content.by is not None:
        return False
    rows = frame.content.rows
    return all(contains(rows, it.train) and case.study.separation(rows, it.rows) for it in case.affected)


def counterpart(case: Case, subject: str, column: str | None) -> tuple[str, Statement | None]:
    """The variable with the training rows of the column, as `subject` has it.

    If its own copy of the reported statement has rescaled it already, that statement comes with it.
    """
    candidates = [name for name in sorted(case.tables - {subject}) if holds_training_rows(case, name)]
    wanted = outlines(history(case, subject, column))
    for name in sorted(candidates, key=lambda name: -SequenceMatcher(None, name, subject).ratio()):
        try:
            _require_same_kind(case, name, subject)
            events = history(case, name, column)
        except NoFixError:
            continue
        if outlines(events) == wanted:
            return name, None
        if outlines(events) == [outline(case, case.statement), *wanted]:
            return name, events[0].statement
    raise NoFixError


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
