"""Applies the transformer that the training rows fitted, where the code fits one on held-out rows."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from leaklint.domain.marks import Learned, Learning, only
from leaklint.domain.names import role_in, words
from leaklint.domain.tables import Table
from leaklint.evaluations import Evaluation
from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.naming import class_for_function
from leaklint.fixes.nodes import MethodCall, called_name, method_call, name_of, names_in, root_of, value_given
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.uses import changes, definition, later_uses, mentions_of

_FITS = ("fit", "fit_transform")


class _Fit(NamedTuple):
    statement: Statement
    call: cst.Call

    @property
    def data(self) -> cst.BaseExpression:
        return present(value_given(self.call, "X", at=0))

    @property
    def tool(self) -> str | None:
        """The variable that holds the transformer afterwards."""
        fit = method_call(self.call, *_FITS)
        is_stored = fit and fit.method.value == "fit" and self.statement.value is self.call
        target = self.statement.assignment[0] if is_stored and self.statement.assignment else None
        return name_of(target) or name_of(fit.receiver if fit else None)


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written)
    refit = _Fit(case.statement, case.call)
    fit = _training_fit(case, refit)
    require(fit.statement.always_precedes(refit.statement) and fit.statement.scope is refit.statement.scope)
    if called_name(refit.call) in KNOWN.class_of_function:
        return _replace_function(case, fit, refit)
    tool, method = present(fit.tool), present(method_call(refit.call, *_FITS))
    case.estimator(cst.Name(tool))
    require(len(_fits_of(fit.statement, tool)) <= 1 and len(_fits_of(refit.statement, tool)) <= 1)
    if refit.tool == tool:
        require(name_of(method.receiver) == tool)
        for statement in _changes_between(case, tool, fit.statement, refit.statement):
            _undo(case, statement, fit, refit)
    else:
        _replace_twin(case, fit, refit, method)
    _only_transform(case, refit.statement, method, tool)
    return f"Apply `{tool}` as the training rows fitted it"


def _fits_of(statement: Statement, tool: str) -> list[MethodCall]:
    fits = (method_call(call, *_FITS) for call in statement.calls)
    return [fit for fit in fits if fit and name_of(fit.receiver) == tool]


def _training_fit(case: Case, refit: _Fit) -> _Fit:
    """The fit of the same kind, on the same columns, that every affected model's features went through."""
    return the_only(_counterpart(case, refit, each) for each in case.affected)


def _fits_behind(case: Case, table: Table) -> list[Learning]:
    """The fits of the reported kind that the table went through, in order."""
    kinds = (case.learning.what, KNOWN.class_of_function.get(case.learning.what))
    learnings = {mark.learning for mark in only(table.marks, Learned) if mark.learning.what in kinds}
    return sorted(learnings, key=lambda each: each.site.time)


def _counterpart(case: Case, refit: _Fit, evaluation: Evaluation) -> _Fit:
    learnings = [
        it for it in _fits_behind(case, evaluation.fit.features) if it.site.time < case.leak.site.time
    ]
    require(all(case.study.separation(each.rows, evaluation.rows) for each in learnings))
    fits = [_Fit(*case.program.call_at(each.site)) for each in learnings]
    alike = [fit for fit in fits if _columns(fit) == _columns(refit)]
    # Several groups of columns may be scaled in turn. Then the names must pair them up.
    if len(alike) > 1 or len(_fits_behind(case, evaluation.features)) > 1:
        alike = [fit for fit in alike if _table_words(fit) == _table_words(refit)]
    own = [fit for fit in alike if fit.tool and fit.tool == refit.tool]
    fit = own[-1] if own else the_only(alike)
    keys = names_in(fit.data) - {present(root_of(fit.data)).value}
    between = case.program.between(fit.statement, refit.statement)
    require(not any(changes(each, key) for each in between for key in keys))
    return fit


def _columns(fit: _Fit) -> str:
    spelled = fit.statement.text(fit.data, {present(root_of(fit.data)): "_"})
    return "".join(spelled.split()).replace('"', "'")


def _table_words(fit: _Fit) -> list[str]:
    return [word for word in words(present(root_of(fit.data)).value) if not role_in(word)]


def _changes_between(case: Case, tool: str, fitted_at: Statement, used_at: Statement) -> list[Statement]:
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


def _undo(case: Case, statement: Statement, fit: _Fit, refit: _Fit) -> None:
    """Remove a second construction like the first, or an earlier refit on the very same held-out rows."""
    tool = present(fit.tool)
    require(statement.always_precedes(refit.statement) and statement.scope is refit.statement.scope)
    if fits := _fits_of(statement, tool):
        name = present(name_of(_Fit(statement, the_only(fits).call).data))
        require(name == name_of(refit.data) and not statement.binds(name))
        require(not any(changes(each, name) for each in case.program.between(statement, refit.statement)))
        _only_transform(case, statement, fits[0], tool)
    else:
        require(statement.index == refit.statement.index - 1)
        require(_construction(case, fit) == _construction(case, refit))
        case.draft.delete(statement)


def _made_at(case: Case, fit: _Fit) -> tuple[Statement, cst.Call]:
    receiver = present(method_call(fit.call)).receiver
    if isinstance(receiver, cst.Call):
        return fit.statement, receiver
    statement = definition(case.program, present(name_of(receiver)), fit.statement)
    return statement, expect(present(statement.assignment)[1], cst.Call)


def _construction(case: Case, fit: _Fit) -> str:
    statement, call = _made_at(case, fit)
    return "".join(statement.text(call).split())


def _replace_twin(case: Case, fit: _Fit, refit: _Fit, method: MethodCall) -> None:
    """The held-out rows have a transformer of their own, made like that of the training rows."""
    tool, program = present(fit.tool), case.program
    require(_construction(case, fit) == _construction(case, refit))
    require(not _changes_between(case, tool, fit.statement, refit.statement))
    made_at = _made_at(case, refit)[0]
    if made_at is not refit.statement:
        twin = present(name_of(method.receiver))
        require(refit.tool == twin and made_at.parent is refit.statement.parent)
        uses = later_uses(program, twin, made_at)
        require(all(each.index >= refit.statement.index for each in uses))
        case.draft.delete(made_at)
    for use in later_uses(program, refit.tool, refit.statement) if refit.tool else ():
        require(refit.statement.always_precedes(use) and use.scope is refit.statement.scope)
        require(use.tree and not changes(use, present(refit.tool)) and not changes(use, tool))
        require(not _changes_between(case, tool, fit.statement, use))
        for name in use.variables:
            if name.value == refit.tool:
                case.draft.replace(use, name, tool)


def _only_transform(case: Case, statement: Statement, fit: MethodCall, tool: str) -> None:
    if fit.method.value == "fit_transform":
        require(name_of(fit.call.args[0].keyword) in (None, "X") and not any(it.star for it in fit.call.args))
        case.draft.replace(statement, fit.call.func, f"{tool}.transform")
        for labels in fit.call.args[1:]:
            case.draft.remove_argument(statement, fit.call, labels)
    elif statement.value is fit.call:
        following = case.program.statements[statement.index + 1 : statement.index + 2]
        require(following and following[0].parent is statement.parent)  # or its block may be left empty
        case.draft.delete(statement)
    else:
        case.draft.replace(statement, fit.call, tool)


def _replace_function(case: Case, fit: _Fit, refit: _Fit) -> str:
    """`scale(X_train)` forgets what it learned, so an estimator takes its place."""
    draft, statement = case.draft, fit.statement
    require(len(refit.call.args) == 1 and len(fit.call.args) == 1)
    if tool := fit.tool:
        require(not _made_at(case, fit)[1].args)
        require(not _changes_between(case, tool, statement, refit.statement))
    else:
        require(called_name(fit.call) == called_name(refit.call) and statement.node)
        # The function takes a single column, and the estimator does not.
        require(case.frame(name_of(refit.data)).content.shape in ("frame", "array"))
        require(not case.frame(name_of(refit.data)).content.columns.only_one)
        made, tool = class_for_function(case, statement, fit.call, removed=2)
        draft.insert_before(statement, [f"{tool} = {made}()"])
        draft.replace(statement, fit.call.func, f"{tool}.fit_transform")
    draft.replace(refit.statement, refit.call.func, f"{tool}.transform")
    return f"Fit `{tool}` on the training rows, and apply it here"
