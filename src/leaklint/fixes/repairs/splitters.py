"""Makes a split respect time or groups."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import libcst as cst

from leaklint.engine.domain.values import Const
from leaklint.fixes.case import Case
from leaklint.fixes.editing.draft import argument_span
from leaklint.fixes.editing.imports import imported
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import (
    argument,
    called_name,
    method_call,
    name_of,
    names_in,
    positional,
    unpacks,
    value_given,
    walk,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.uses import changes, definition, later_uses
from leaklint.fixes.refusal import expect, present, require
from leaklint.rules import Leak

_MODULE = "sklearn.model_selection"


class _Folds(NamedTuple):
    """Where the code says how to make its folds."""

    statement: Statement
    taker: cst.Call
    """The call that takes `cv`, or the splitter's `split`."""
    given: cst.BaseExpression | None


def keep_order(case: Case) -> str:
    _require_order(case)
    call = case.call
    require(called_name(call) == "train_test_split" and not unpacks(call))
    draft, statement = case.draft, case.statement
    # The seed has no effect without shuffling, and `stratify` is an error.
    shuffle, *unneeded = (argument(call, name) for name in ("shuffle", "random_state", "stratify"))
    removed = [each for each in unneeded if each]
    seed = unneeded[0].value if unneeded[0] else None
    require(
        not any(loop.binds(name) for loop in statement.loops for name in (names_in(seed) if seed else ()))
    )
    if shuffle:
        require(name_of(shuffle.value) == "True")
        draft.replace(statement, shuffle.value, "False")
    elif removed:
        draft.replace_argument(statement, removed.pop(0), "shuffle=False")
    else:
        draft.add_argument(statement, call, "shuffle=False")
    for each in removed:
        draft.remove_argument(statement, call, each)
    return "Hold out the latest rows, with `shuffle=False`"


def use_time_folds(case: Case) -> str:
    _require_order(case)
    # The first block of rows is never held out, so nothing may count on a prediction for each row.
    require(called_name(case.call) not in KNOWN.predicts_every_row)
    if method_call(case.call, "split"):
        _require_no_row_is_stored(case)
    _change_folds(case, dict.fromkeys(KNOWN.plain_splitters, "TimeSeriesSplit"), "TimeSeriesSplit")
    return "Use `TimeSeriesSplit`"


def use_group_folds(case: Case) -> str:
    return f"Use `{_change_folds(case, KNOWN.group_splitter, KNOWN.group_splitter['KFold'])}`"


def _require_order(case: Case) -> None:
    """A sort by time, with nothing since that may have undone it."""
    splits = [
        it.split
        for it in case.study.evaluations
        if it.split_site and it.split_site.node is case.leak.site.node
    ]
    require(splits and all(split and split.parent.order.kind == "oldest first" for split in splits))


def _require_no_row_is_stored(case: Case) -> None:
    loop = expect(case.statement.tree, cst.For)
    positions = names_in(loop.target)
    for statement in case.program.body_of(case.statement):
        for node in walk(statement.tree) if statement.tree and statement.words & positions else ():
            if isinstance(node, cst.AssignTarget | cst.AugAssign):
                require(not names_in(node.target) & positions)


def _change_folds(case: Case, better: Mapping[str, str], for_number: str) -> str:
    statement, taker, given = _folds(case)
    if given is None or isinstance(given, cst.Integer) or _is_number(case, given):
        count = statement.text(given) if given else "5"  # scikit-learn's default
        made = f"{imported(case.program, case.draft, statement, f'{_MODULE}.{for_number}')}(n_splits={count})"
        if given:
            case.draft.replace(statement, given, made)
        else:
            case.draft.add_argument(statement, taker, f"cv={made}")
        return for_number
    if isinstance(given, cst.Name):
        name, user = given.value, statement
        statement = definition(case.program, name, user)
        given = present(statement.assignment)[1]
        # A splitter that also serves other data must stay as it is.
        reported = {_user_of(case, leak) for leak in case.leaks if leak.code == case.leak.code}
        require(set(later_uses(case.program, name, statement)) <= reported)
    return _change_splitter(case, statement, expect(given, cst.Call), better)


def _is_number(case: Case, given: cst.BaseExpression) -> bool:
    value = case.value(name_of(given))
    return isinstance(value, Const) and type(value.value) is int


def _user_of(case: Case, leak: Leak) -> Statement:
    return _folds(Case(leak, case.setting)).statement


def _folds(case: Case) -> _Folds:
    statement, call = case.statement, case.call
    if splitting := method_call(call, "split"):
        return _Folds(statement, call, splitting.receiver)
    if fit := method_call(call, "fit"):
        if isinstance(fit.receiver, cst.Name):
            statement = definition(case.program, fit.receiver.value, statement)
            fits = [
                it
                for it in later_uses(case.program, fit.receiver.value, statement)
                if changes(it, fit.receiver.value)
            ]
            require(fits == [case.statement])
            call = expect(present(statement.assignment)[1], cst.Call)
        else:
            call = expect(fit.receiver, cst.Call)
    entry = case.catalog.function(f"sklearn.{called_name(call)}", exact=True)
    require(entry and entry.does in ("cross-validation", "search") and not unpacks(call))
    require(called_name(call) not in case.program.defined and len(positional(call)) <= 3)
    return _Folds(statement, call, value_given(call, "cv"))


def _change_splitter(case: Case, statement: Statement, call: cst.Call, better: Mapping[str, str]) -> str:
    name = present(better.get(called_name(call) or ""))
    require(not unpacks(call) and len(positional(call)) <= 1)
    require(all(each.keyword.value in KNOWN.splitter_parameters for each in call.args if each.keyword))
    # A whole number counts rows in one splitter, and groups in the other.
    require(not isinstance(value_given(call, "test_size", "train_size"), cst.Integer))
    if isinstance(call.func, cst.Attribute):
        spelled = statement.text(call.func, {call.func.attr: name})
    else:
        spelled = imported(case.program, case.draft, statement, f"{_MODULE}.{name}", [call.func])
    if name == "TimeSeriesSplit":
        count = argument(call, "n_splits", at=0)
        kept = statement.cell.text[slice(*argument_span(statement, count))] if count else ""
        case.draft.replace(statement, call, f"{spelled}({kept})")
    else:
        case.draft.replace(statement, call.func, spelled)
    return name
