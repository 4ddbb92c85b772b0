"""Applies the transformer that the training rows fitted, where the code fits one on held-out rows."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.fixes.editing.naming import variable_for
from leaklint.fixes.reading.nodes import MethodCall, method_call, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes, changes_between, later_uses
from leaklint.fixes.refusal import present, require, the_only
from leaklint.fixes.slicing.applicability import applicable
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.fits import FITS, FitCall, column_order, training_fit

_REFITTED = "the transformer of the training rows is fitted or made again in between"
_DIFFERENT = "the two sides have transformers with different settings"


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written and case.learning.what not in KNOWN.label_encoders)
    method = present(method_call(case.call, *FITS))
    refit = FitCall(case.statement, case.call, case.leak.site)
    fit = training_fit(case, refit)
    is_before = (
        fit.statement.always_precedes(refit.statement) and fit.statement.scope is refit.statement.scope
    )
    require(is_before, "the training rows are not always fitted first")
    if order := column_order(case, fit, refit):
        case.draft.replace(refit.statement, refit.data, f"{refit.statement.text(refit.data)}[{order}]")
    tool = fit.tool or _name_the_transformer(case, fit)
    applicable(case, present(method_call(fit.call)).receiver, fit.site, is_refit=True)
    require(len(_fits_of(fit.statement, tool)) <= 1 and len(_fits_of(refit.statement, tool)) <= 1, _REFITTED)
    if refit.tool == tool:
        require(name_of(method.receiver) == tool)
        for statement in changes_between(case.program, tool, fit.statement, refit.statement):
            if statement is not refit.statement:
                _undo(case, statement, fit, refit)
    else:
        _replace_twin(case, tool, fit, refit)
    _only_transform(case, refit.statement, method, tool)
    return f"Apply `{tool}` as the training rows fitted it"


def _fits_of(statement: Statement, tool: str) -> list[MethodCall]:
    fits = (method_call(call, *FITS) for call in statement.calls)
    return [fit for fit in fits if fit and name_of(fit.receiver) == tool]


def _name_the_transformer(case: Case, fit: FitCall) -> str:
    made = present(method_call(fit.call)).receiver
    require(
        fit.statement.node
        and not any(isinstance(it, cst.Lambda | cst.BaseComp) for it in fit.statement.nodes)
    )
    name = case.draft.fresh_name(*variable_for(case.learning.what), meaning=fit.statement.index)
    case.draft.insert_before(fit.statement, [f"{name} = {fit.statement.text(made)}"], shared=True)
    case.draft.splice(fit.statement, *fit.statement.span(made), name, shared=True)
    return name


def _undo(case: Case, statement: Statement, fit: FitCall, refit: FitCall) -> None:
    """Remove a second construction like the first, or an earlier refit on the very same held-out rows."""
    tool = present(fit.tool)
    require(
        statement.always_precedes(refit.statement) and statement.scope is refit.statement.scope, _REFITTED
    )
    if fits := _fits_of(statement, tool):
        name = name_of(FitCall(statement, the_only(fits).call, refit.site).data)
        require(name and name == name_of(refit.data) and not statement.binds(name), _REFITTED)
        require(not changes_between(case.program, present(name), statement, refit.statement), _REFITTED)
        _only_transform(case, statement, fits[0], tool)
    else:
        require(statement.index == refit.statement.index - 1, _REFITTED)
        require(fit.construction(case) == refit.construction(case), _DIFFERENT)
        case.draft.delete(statement)


def _replace_twin(case: Case, tool: str, fit: FitCall, refit: FitCall) -> None:
    """The held-out rows have a transformer of their own, made like that of the training rows."""
    program, twin = case.program, refit.tool
    require(fit.construction(case) == refit.construction(case), _DIFFERENT)
    require(not changes_between(program, tool, fit.statement, refit.statement), _REFITTED)
    made, used = refit.made_at(case)[0], f"`{twin}` serves other code too"
    if made is not refit.statement:
        require(
            twin == name_of(present(method_call(refit.call)).receiver)
            and made.parent is refit.statement.parent,
            used,
        )
        require(
            all(each.index >= refit.statement.index for each in later_uses(program, present(twin), made)),
            used,
        )
        case.draft.delete(made)
    for use in later_uses(program, twin, refit.statement) if twin else ():
        require(
            refit.statement.always_precedes(use) and use.scope is refit.statement.scope and use.tree, used
        )
        require(not changes(use, present(twin)) and not changes(use, tool), used)
        require(not changes_between(program, tool, fit.statement, use), _REFITTED)
        case.draft.rename(use, present(twin), tool)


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
