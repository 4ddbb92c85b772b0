"""Which fit on the training rows a fit on held-out rows repeats, and whether both get the same columns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.catalog.words import role_in, words
from leaklint.engine.domain.marks import Learned, Learning, only
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import Frame
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, method_call, name_of, root_of, value_given
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes_between, definition
from leaklint.fixes.refusal import NoFixError, expect, present, require, the_only
from leaklint.fixes.slicing.applicability import applicable
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.counterparts import has_own_scale, has_same_columns, makes_own_columns
from leaklint.fixes.slicing.history import Change

FITS = ("fit", "fit_transform")
OTHER_COLUMNS = "the training rows are not known to have the same columns in the same order"
_NO_TWIN = "no single fit on the training rows matches this one"


class FitCall(NamedTuple):
    statement: Statement
    call: cst.Call
    site: Site

    @property
    def data(self) -> cst.BaseExpression:
        return present(value_given(self.call, "X", at=0))

    @property
    def table(self) -> str:
        return present(root_of(nodes.without_conversions(self.data))).value

    @property
    def tool(self) -> str | None:
        """The variable that holds the transformer afterwards."""
        fit = method_call(self.call, *FITS)
        is_stored = fit and fit.method.value == "fit" and self.statement.value is self.call
        target = self.statement.assignment[0] if is_stored and self.statement.assignment else None
        return name_of(target) or name_of(fit.receiver if fit else None)

    def made_at(self, case: Case) -> tuple[Statement, cst.Call]:
        receiver = present(method_call(self.call)).receiver
        if isinstance(receiver, cst.Call):
            return self.statement, receiver
        statement = definition(case.program, present(name_of(receiver)), self.statement)
        made = (value for target, value in statement.pairs if name_of(target) == name_of(receiver))
        return statement, expect(next(made, None), cst.Call)

    def construction(self, case: Case) -> str:
        statement, call = self.made_at(case)
        return "".join(statement.text(call).split())


def training_fit(case: Case, refit: FitCall) -> FitCall:
    """The fit of the same kind, on the same columns, that every affected model's features went through."""
    return the_only((_counterpart(case, refit, each) for each in case.splits), _NO_TWIN)


def _fits_behind(case: Case, table: Table) -> list[Learning]:
    """The fits of the reported kind that the table went through, in order."""
    learnings = {
        mark.learning for mark in only(table.marks, Learned) if mark.learning.what == case.learning.what
    }
    return sorted(learnings, key=lambda each: each.site.time)


def _input_outline(case: Case, site: Site) -> Hashable:
    data = value_given(expect(site.node, cst.Call), "X", at=0)
    return case.history.outline(present(data), case.trace.execution_at(site))


def _counterpart(case: Case, refit: FitCall, evaluation: Evaluation) -> FitCall:
    sites = [it.site for it in _fits_behind(case, evaluation.fit.features) if it.site.time < refit.site.time]
    wanted = _input_outline(case, refit.site)
    is_alone = len(_fits_behind(case, evaluation.features)) <= 1
    alike = [it for it in sites if _input_outline(case, it) == wanted] or (sites if is_alone else [])
    fits = [FitCall(*case.program.call_at(site), site) for site in alike]
    # Several groups of columns may be scaled in turn. Then the names must pair them up.
    if len(fits) > 1 or not is_alone:
        fits = [fit for fit in fits if _table_words(fit) == _table_words(refit)]
    own = [fit for fit in fits if fit.tool and fit.tool == refit.tool]
    fit = own[-1] if own else the_only(fits, _NO_TWIN)
    require(fit.statement is not refit.statement or fit.call is not refit.call)
    for key in (nodes.names_in(fit.data) & nodes.names_in(refit.data)) - {fit.table}:
        changing = set(changes_between(case.program, key, fit.statement, refit.statement)) - {refit.statement}
        require(not changing, OTHER_COLUMNS)
    return fit


def _table_words(fit: FitCall) -> list[str]:
    return [word for word in words(fit.table) if not role_in(word)]


class _Input:
    """What a fit is given, and what has been done to it."""

    def __init__(self, case: Case, fit: FitCall) -> None:
        run, bare = case.trace.execution_at(fit.site), nodes.without_conversions(fit.data)
        self.table = expect(case.value(fit.table, fit.site), Frame, OTHER_COLUMNS), fit.site
        self.access = nodes.first_access(bare)
        self.columns = case.history.columns(self.access, run)
        self.is_variable = isinstance(bare, cst.Name)
        self.has_names = case.is_pandas(fit.table, fit.site) and bare is fit.data
        histories = (case.history.of(self.table[0], it, run.site.time) for it in self.columns or [None])
        self.changes = [change for history in histories for change in history]
        self.scalings = Counter(case.history.outline_of(it) for it in self.changes if it.rescales)


def column_order(case: Case, fit: FitCall, refit: FitCall) -> str | None:
    """Proves that both fits get the same columns in the same units, or gives the names that ensure it."""
    if case.learning.what in KNOWN.reads_text:
        return None
    train, held = _Input(case, fit), _Input(case, refit)
    is_same_scale = train.scalings == held.scalings and not has_own_scale(case, held.changes)
    require(is_same_scale, "the two sides have been prepared in different ways before this step")
    is_alike = _input_outline(case, fit.site) == _input_outline(case, refit.site)
    if is_alike and (nodes.is_plain_pick(train.access) or has_same_columns(case, train.table, held.table)):
        return None
    require(not (train.columns and held.columns), OTHER_COLUMNS)
    require(not any(map(makes_own_columns, train.changes + held.changes)), OTHER_COLUMNS)
    made = method_call(fit.call, *FITS)
    entry = applicable(case, made.receiver, fit.site, is_refit=True) if made else None
    if entry and called_name(fit.made_at(case)[1]) in KNOWN.picks_own_columns:
        is_by_name = not re.search(r"remainder|[\[,]\d|slice", fit.construction(case))
        require(is_by_name and train.has_names and held.has_names, OTHER_COLUMNS)
        return None
    # A model that takes both results as they are counts on their columns being the same.
    is_fed = any(_feeds(case, fit, it.fit.site) and _feeds(case, refit, it.site) for it in case.affected)
    keeps_width = not entry or (entry.does == "transformer" and entry.facts.columns == "kept")
    if not (is_fed and keeps_width):
        require(train.is_variable and held.is_variable, OTHER_COLUMNS)
        require(_differ_by_the_target(case, train.changes, held.changes), OTHER_COLUMNS)
    if not (train.has_names and held.has_names):
        require(is_fed, OTHER_COLUMNS)
        return None
    is_direct = fit.tool and called_name(refit.call) == "fit_transform" and nodes.is_atom(refit.data)
    require(is_direct and (is_fed or not keeps_width), OTHER_COLUMNS)
    return f"{fit.tool}.feature_names_in_"


def _differ_by_the_target(case: Case, training: list[Change], held_out: list[Change]) -> bool:
    """Whether two files lose and gain the same columns, but for the target, which the training file loses."""
    targets = set[str]().union(*(each.fit.targets for each in case.splits))
    lost = [
        {name for it in changes if it.kind == "drop" for name in it.columns or ("",)}
        for changes in (training, held_out)
    ]
    others = [
        [case.history.outline_of(it) for it in changes if it.kind not in ("drop", "fill")]
        for changes in (training, held_out)
    ]
    is_by_name = "" not in lost[0] and not any(it.kind == "pick" for it in training)
    return (
        is_by_name
        and bool(targets & lost[0])
        and lost[0] - targets == lost[1] - targets
        and others[0] == others[1]
    )


def _feeds(case: Case, fit: FitCall, model_call: Site) -> bool:
    """Whether the result reaches the model with all its columns: as it is, or as a side of a split."""
    try:
        statement, call = case.program.call_at(model_call)
        features = value_given(call, "X", at=0)
        while name := name_of(features):
            origin = definition(case.program, name, statement)
            require(not changes_between(case.program, name, origin, statement))
            statement, features = origin, nodes.assigned_to(origin.node, name)
    except NoFixError:
        return False
    applied = method_call(features, "transform")
    is_applied = applied and (applied.receiver is fit.call or name_of(applied.receiver) == fit.tool)
    return features is fit.call or bool(
        is_applied and applied and applied.call.args[0].value.deep_equals(fit.data)
    )
