"""The calls that fit a transformer, and which of them on the training rows a refit repeats."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from leaklint.catalog.words import role_in, words
from leaklint.engine.domain.marks import Learned, Learning, only
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import (
    MethodCall,
    called_name,
    columns_picked,
    method_call,
    name_of,
    names_in,
    root_of,
    value_given,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.split_statement import read_split_call
from leaklint.fixes.reading.uses import changes, definition, mentions_of
from leaklint.fixes.refusal import expect, present, require, the_only

FITS = ("fit", "fit_transform")


class Fit(NamedTuple):
    statement: Statement
    call: cst.Call

    @property
    def data(self) -> cst.BaseExpression:
        return present(value_given(self.call, "X", at=0))

    @property
    def tool(self) -> str | None:
        """The variable that holds the transformer afterwards."""
        fit = method_call(self.call, *FITS)
        is_stored = fit and fit.method.value == "fit" and self.statement.value is self.call
        target = self.statement.assignment[0] if is_stored and self.statement.assignment else None
        return name_of(target) or name_of(fit.receiver if fit else None)


def fits_of(statement: Statement, tool: str) -> list[MethodCall]:
    fits = (method_call(call, *FITS) for call in statement.calls)
    return [fit for fit in fits if fit and name_of(fit.receiver) == tool]


def training_fit(case: Case, refit: Fit) -> Fit:
    """The fit of the same kind, on the same columns, that every affected model's features went through."""
    return the_only(_counterpart(case, refit, each) for each in case.affected)


def _fits_behind(case: Case, table: Table) -> list[Learning]:
    """The fits of the reported kind that the table went through, in order."""
    kinds = (case.learning.what, KNOWN.class_of_function.get(case.learning.what))
    learnings = {mark.learning for mark in only(table.marks, Learned) if mark.learning.what in kinds}
    return sorted(learnings, key=lambda each: each.site.time)


def _counterpart(case: Case, refit: Fit, evaluation: Evaluation) -> Fit:
    learnings = [
        it for it in _fits_behind(case, evaluation.fit.features) if it.site.time < case.leak.site.time
    ]
    require(all(case.study.separation(each.rows, evaluation.rows) for each in learnings))
    fits = [Fit(*case.program.call_at(each.site)) for each in learnings]
    alike = [fit for fit in fits if _columns(fit) == _columns(refit)]
    is_alone = len(_fits_behind(case, evaluation.features)) <= 1
    if not alike and is_alone and len(fits) == 1 and _line_up(case, fits[0], refit, evaluation):
        alike = fits
    # Several groups of columns may be scaled in turn. Then the names must pair them up.
    if len(alike) > 1 or not is_alone:
        alike = [fit for fit in alike if _table_words(fit) == _table_words(refit)]
    own = [fit for fit in alike if fit.tool and fit.tool == refit.tool]
    fit = own[-1] if own else the_only(alike)
    keys = (names_in(fit.data) & names_in(refit.data)) - {present(root_of(fit.data)).value}
    between = case.program.between(fit.statement, refit.statement)
    require(not any(changes(each, key) for each in between for key in keys))
    return fit


def _columns(fit: Fit) -> str:
    spelled = fit.statement.text(fit.data, {present(root_of(fit.data)): "_"})
    return "".join(spelled.split()).replace('"', "'")


def _line_up(case: Case, fit: Fit, refit: Fit, evaluation: Evaluation) -> bool:
    """Whether the code treats both results as having the same columns, however those were picked."""
    listed = [columns_picked(each.data) for each in (fit, refit)]
    if all(listed):
        return listed[0] == listed[1]
    labels = _column_labels(case, fit)
    if labels and labels == _column_labels(case, refit):
        return True
    return _feeds(case, fit, evaluation.fit.site) and _feeds(case, refit, evaluation.site)


def _column_labels(case: Case, fit: Fit) -> str | None:
    """The variable in `DataFrame(result, columns=names)`, around the fit or on the next line."""
    stored = name_of(fit.statement.assignment[0]) if fit.statement.assignment else None
    is_stored = stored and fit.statement.value is fit.call
    for statement in case.program.statements[fit.statement.index : fit.statement.index + 2]:
        for call in (each for each in statement.calls if called_name(each) == "DataFrame"):
            given, labels = value_given(call, "data", at=0), value_given(call, "columns")
            if labels and (given is fit.call or (is_stored and name_of(given) == stored)):
                return statement.text(labels)
    return None


def _feeds(case: Case, fit: Fit, model_call: Site) -> bool:
    """Whether the result reaches the model with all its columns: as it is, or as a side of a split."""
    statement, call = case.program.call_at(model_call)
    features = value_given(call, "X", at=0)
    while name := name_of(features):
        origin = definition(case.program, name, statement)
        if any(changes(each, name) for each in case.program.between(origin, statement)):
            return False
        statement, split = origin, read_split_call(case.program, origin)
        sides = (each.given for each in split.arrays if name in (each.train, each.held)) if split else None
        features = next(sides) if sides else present(origin.assignment)[1]
    return features is fit.call


def _table_words(fit: Fit) -> list[str]:
    return [word for word in words(present(root_of(fit.data)).value) if not role_in(word)]


def changes_between(case: Case, tool: str, fitted_at: Statement, used_at: Statement) -> list[Statement]:
    """What may change the transformer between its fit on the training rows and a use."""
    loops = [loop for loop in used_at.loops if loop not in fitted_at.ancestors]
    last = case.program.last_of(loops[-1]) if loops else used_at
    return [
        each
        for each in mentions_of(case.program, tool, fitted_at)
        if each is not used_at
        and (fitted_at.index < each.index <= last.index or each.scope is not fitted_at.scope)
        and changes(each, tool)
    ]


def made_at(case: Case, fit: Fit) -> tuple[Statement, cst.Call]:
    receiver = present(method_call(fit.call)).receiver
    if isinstance(receiver, cst.Call):
        return fit.statement, receiver
    statement = definition(case.program, present(name_of(receiver)), fit.statement)
    return statement, expect(present(statement.assignment)[1], cst.Call)


def construction(case: Case, fit: Fit) -> str:
    statement, call = made_at(case, fit)
    return "".join(statement.text(call).split())
