"""Applies the transformer that the training rows fitted, where the code fits one on held-out rows."""

from __future__ import annotations

import libcst as cst

from leaklint.fixes.case import Case
from leaklint.fixes.editing.naming import class_for_function
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.fits import (
    FITS,
    Fit,
    changes_between,
    construction,
    fits_of,
    made_at,
    training_fit,
)
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.uses import changes, later_uses
from leaklint.fixes.refusal import present, require, the_only


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written)
    refit = Fit(case.statement, case.call)
    fit = training_fit(case, refit)
    require(fit.statement.always_precedes(refit.statement) and fit.statement.scope is refit.statement.scope)
    if called_name(refit.call) in KNOWN.class_of_function:
        return _replace_function(case, fit, refit)
    tool, method = present(fit.tool), present(method_call(refit.call, *FITS))
    case.estimator(cst.Name(tool), refitted=True)
    require(len(fits_of(fit.statement, tool)) <= 1 and len(fits_of(refit.statement, tool)) <= 1)
    if refit.tool == tool:
        require(name_of(method.receiver) == tool)
        for statement in changes_between(case, tool, fit.statement, refit.statement):
            _undo(case, statement, fit, refit)
    else:
        _replace_twin(case, fit, refit, method)
    only_transform(case, refit.statement, method, tool)
    return f"Apply `{tool}` as the training rows fitted it"


def _undo(case: Case, statement: Statement, fit: Fit, refit: Fit) -> None:
    """Remove a second construction like the first, or an earlier refit on the very same held-out rows."""
    tool = present(fit.tool)
    require(statement.always_precedes(refit.statement) and statement.scope is refit.statement.scope)
    if fits := fits_of(statement, tool):
        name = present(name_of(Fit(statement, the_only(fits).call).data))
        require(name == name_of(refit.data) and not statement.binds(name))
        require(not any(changes(each, name) for each in case.program.between(statement, refit.statement)))
        only_transform(case, statement, fits[0], tool)
    else:
        require(statement.index == refit.statement.index - 1)
        require(construction(case, fit) == construction(case, refit))
        case.draft.delete(statement)


def _replace_twin(case: Case, fit: Fit, refit: Fit, method: MethodCall) -> None:
    """The held-out rows have a transformer of their own, made like that of the training rows."""
    tool, program = present(fit.tool), case.program
    require(construction(case, fit) == construction(case, refit))
    require(not changes_between(case, tool, fit.statement, refit.statement))
    made = made_at(case, refit)[0]
    if made is not refit.statement:
        twin = present(name_of(method.receiver))
        require(refit.tool == twin and made.parent is refit.statement.parent)
        uses = later_uses(program, twin, made)
        require(all(each.index >= refit.statement.index for each in uses))
        case.draft.delete(made)
    for use in later_uses(program, refit.tool, refit.statement) if refit.tool else ():
        require(refit.statement.always_precedes(use) and use.scope is refit.statement.scope)
        require(use.tree and not changes(use, present(refit.tool)) and not changes(use, tool))
        require(not changes_between(case, tool, fit.statement, use))
        for name in use.variables:
            if name.value == refit.tool:
                case.draft.replace(use, name, tool)


def only_transform(case: Case, statement: Statement, fit: MethodCall, tool: str) -> None:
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


def _replace_function(case: Case, fit: Fit, refit: Fit) -> str:
    """`scale(X_train)` forgets what it learned, so an estimator takes its place."""
    draft, statement = case.draft, fit.statement
    require(len(refit.call.args) == 1 and len(fit.call.args) == 1)
    if tool := fit.tool:
        require(not made_at(case, fit)[1].args)
        require(not changes_between(case, tool, statement, refit.statement))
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
