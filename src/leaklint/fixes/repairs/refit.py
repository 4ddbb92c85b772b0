"""Applies the transformer that the training rows fitted, where the code fits it again on held-out rows."""

from __future__ import annotations

import re

import libcst as cst

from leaklint.domain.marks import Learned, Learning, only
from leaklint.domain.names import role_in, words
from leaklint.fixes.case import Case
from leaklint.fixes.nodes import MethodCall, method_call, name_of, positional, root_of, unpacks, value_given
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import present, require
from leaklint.fixes.uses import changes, mentions_of

_FITS = ("fit", "fit_transform")


def repair(case: Case) -> str:
    refit = present(method_call(case.call, *_FITS))
    tool = present(name_of(refit.receiver))
    case.estimator(refit.receiver)
    require(not unpacks(refit.call) and len(_fits_of(case.statement, tool)) == 1)

    learnings = _training_learnings(case, tool)
    fitted_at = case.statement_of(learnings[-1].site)
    require(fitted_at.always_precedes(case.statement) and fitted_at.scope is case.statement.scope)
    [fit, *others] = _fits_of(fitted_at, tool)
    require(not others and _have_same_columns(case, fitted_at, fit, refit, is_sole_fit=len(learnings) == 1))
    for statement in _changes_since(case, tool, fitted_at):
        _undo(case, statement, tool, fitted_at)
    _only_transform(case, case.statement, refit)
    return f"Apply `{tool}` as the training rows fitted it"


def _fits_of(statement: Statement, tool: str) -> list[MethodCall]:
    fits = (method_call(call, *_FITS) for call in statement.calls)
    return [fit for fit in fits if fit and name_of(fit.receiver) == tool]


def _training_learnings(case: Case, tool: str) -> list[Learning]:
    """The variable's earlier fits that the models' training features went through, in order."""
    by_site = {}
    for evaluation in case.affected:
        fit = evaluation.fit
        marks = only(fit.features.marks, Learned)
        earlier = (mark.learning for mark in marks if mark.learning.site.time < case.leak.site.time)
        own = [it for it in earlier if not it.is_hand_written and _fits_of(case.statement_of(it.site), tool)]
        require(own and all(case.study.separation(each.rows, evaluation.rows) for each in own))
        by_site.update({each.site.node: each for each in sorted(own, key=lambda it: it.site.time)})
    return sorted(by_site.values(), key=lambda each: each.site.time)


def _have_same_columns(
    case: Case, fitted_at: Statement, fit: MethodCall, refit: MethodCall, *, is_sole_fit: bool
) -> bool:
    outlines, names = set(), set()
    for statement, call in ((fitted_at, fit.call), (case.statement, refit.call)):
        data = present(value_given(call, "X", at=0))
        root = present(root_of(data))
        outlines.add(re.sub(r"\s", "", statement.text(data, {root: "_"})).replace('"', "'"))
        names.add(tuple(word for word in words(root.value) if not role_in(word)))
        for key in statement.reads - case.tables if statement is fitted_at else ():
            between = case.program.between(fitted_at, case.statement)
            is_key = re.search(rf"\b{key}\b", statement.text(data))
            require(not (is_key and any(changes(each, key) for each in between)))
    # One variable may scale several groups of columns in turn. Then the names must pair them up.
    return len(outlines) == 1 and (is_sole_fit or len(names) == 1)


def _changes_since(case: Case, tool: str, fitted_at: Statement) -> list[Statement]:
    """What may change the transformer between its fit on the training rows and the reported statement."""
    loops = [loop for loop in case.statement.loops if loop not in fitted_at.ancestors]
    last = case.program.last_of(loops[-1]) if loops else case.statement
    return [
        each
        for each in mentions_of(case.program, tool, case.statement)
        if each not in (case.statement, fitted_at)
        and (fitted_at.index < each.index <= last.index or each.scope is not fitted_at.scope)
        and changes(each, tool)
    ]


def _undo(case: Case, statement: Statement, tool: str, fitted_at: Statement) -> None:
    """Remove a second construction like the first, or an earlier refit on the very same held-out rows."""
    require(statement.always_precedes(case.statement) and statement.scope is case.statement.scope)
    if fits := _fits_of(statement, tool):
        own, data = case.call, present(value_given(fits[0].call, "X", at=0))
        name = present(name_of(data))
        require(len(fits) == 1 and name == name_of(value_given(own, "X", at=0)) and not statement.binds(name))
        require(not any(changes(each, name) for each in case.program.between(statement, case.statement)))
        _only_transform(case, statement, fits[0])
        return
    made = [each for each in mentions_of(case.program, tool, fitted_at) if each.index < fitted_at.index]
    first = present(next((each for each in reversed(made) if each.binds(tool)), None))
    require(first.code.split() == statement.code.split() and statement.index == case.statement.index - 1)
    case.draft.delete(statement)


def _only_transform(case: Case, statement: Statement, fit: MethodCall) -> None:
    tool = statement.text(fit.receiver)
    if fit.method.value == "fit_transform":
        require(positional(fit.call) or name_of(fit.call.args[0].keyword) == "X")
        case.draft.replace(statement, fit.method, "transform")
        for labels in fit.call.args[1:]:
            case.draft.remove_argument(statement, fit.call, labels)
    elif statement.value is fit.call and (isinstance(statement.node, cst.Expr) or statement.binds(tool)):
        following = case.program.statements[statement.index + 1 : statement.index + 2]
        require(following and following[0].parent is statement.parent)  # or its block may be left empty
        case.draft.delete(statement)
    else:
        case.draft.replace(statement, fit.call, tool)
