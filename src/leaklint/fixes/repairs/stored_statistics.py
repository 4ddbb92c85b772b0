"""Drops a variable such as `test_mean` for the one that holds the same statistic of the training rows."""

from __future__ import annotations

import libcst as cst

from leaklint.fixes.case import Case
from leaklint.fixes.reading.counterparts import counterpart
from leaklint.fixes.reading.nodes import is_in_place, name_of
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.statistics import Statistic, read_statistic
from leaklint.fixes.reading.uses import changes, later_uses, mentions_of
from leaklint.fixes.refusal import present, require, the_only


def use_training_variables(case: Case, subject: str) -> str:
    program, first = case.program, case.statement
    uses = later_uses(program, _variable(first), first)
    # A mean goes with its deviation: both must come from the same rows.
    partners = (it for use in uses for name in sorted(use.reads - case.tables) for it in _writes(case, name))
    stored = {
        each: statistic
        for each in (first, *partners)
        if (statistic := _stored_statistic(case, each)) and statistic.table.value == subject
    }
    require(first in stored)
    names = [_replace(case, statement, statistic) for statement, statistic in stored.items()]
    return f"Use the training rows' {' and '.join(f'`{name}`' for name in names)}"


def _variable(statement: Statement) -> str:
    return present(name_of(present(statement.assignment)[0]))


def _writes(case: Case, name: str) -> list[Statement]:
    return [each for each in mentions_of(case.program, name, case.statement) if changes(each, name)]


def _stored_statistic(case: Case, statement: Statement) -> Statistic | None:
    target, value = statement.assignment or (None, None)
    return read_statistic(value, case.tables) if value and name_of(target) else None


def _replace(case: Case, statement: Statement, statistic: Statistic) -> str:
    program, subject = case.program, statistic.table.value
    train, rescaling = counterpart(case, subject, present(statistic.column))
    wanted = _spelling(statement, statistic, train)
    twin = the_only(
        each
        for each in program.with_word(train)
        if each.always_precedes(statement)
        and present(statistic.column) in each.code
        and (theirs := _stored_statistic(case, each))
        and _spelling(each, theirs, theirs.table.value) == wanted
    )
    old, new = _variable(statement), _variable(twin)
    require(not rescaling and twin.parent is statement.parent is case.statement.parent)
    require(_writes(case, old) == [statement] and _writes(case, new) == [twin])
    # The tables were compared at the reported statement, and must be the same at these two.
    places = sorted((twin, statement, case.statement), key=lambda each: each.index)
    passed = program.between(places[0], places[-1])
    require(not any(changes(each, name) for each in passed for name in (train, subject)))
    require(not any(each.words & program.defined for each in passed))
    for use in later_uses(program, old, statement):
        # A line that shows the held-out rows' statistic means just that.
        require(use.assignment or is_in_place(use.value))
        require(use.scope is statement.scope and not _compares(use, new))
        for name in use.variables:
            if name.value == old:
                case.draft.replace(use, name, new)
    case.draft.delete(statement)
    return new


def _compares(use: Statement, training_variable: str) -> bool:
    """As in `drift = test_mean - train_mean`, or a report's text."""
    return training_variable in use.reads or any(isinstance(it, cst.FormattedString) for it in use.nodes)


def _spelling(statement: Statement, statistic: Statistic, table: str) -> str:
    return "".join(statement.text(statistic.call, {statistic.table: table}).split()).replace('"', "'")
