"""Fits a transformer on the training rows, where a variable already holds them."""

from __future__ import annotations

import libcst as cst

from leaklint.fixes.case import Case
from leaklint.fixes.reading.counterparts import counterpart, holds_training_rows
from leaklint.fixes.reading.nodes import called_name, method_call, name_of, value_given
from leaklint.fixes.refusal import expect, present, require, the_only


def repair(case: Case) -> str:
    """`scaler.fit(X)` below the split, or `scaler.fit(pd.concat([train, test]))`."""
    fit = present(method_call(case.call, "fit"))
    require(case.estimator(fit.receiver).does != "model")
    trains = []
    for argument in fit.call.args:
        require(name_of(argument.keyword) in (None, "X", "y"))
        trains.append(_training_part(case, argument.value))
        case.draft.replace(case.statement, argument.value, trains[-1])
    return f"Fit on `{trains[0]}` only"


def _training_part(case: Case, given: cst.BaseExpression) -> str:
    if isinstance(given, cst.Name):
        train, twin = counterpart(case, given.value, None)
        require(not twin)
        return train
    stacking = expect(given, cst.Call)
    require(called_name(stacking) in ("concat", "concatenate", "vstack") and len(stacking.args) == 1)
    parts = value_given(stacking, at=0)
    require(isinstance(parts, cst.List | cst.Tuple))
    names = [present(name_of(element.value)) for element in getattr(parts, "elements", ())]
    return the_only(name for name in names if holds_training_rows(case, name))
