"""Fits on the slice that will train, and transforms all rows, so that later code finds them in place."""

from __future__ import annotations

import builtins

import libcst as cst

from leaklint.fixes.case import Case
from leaklint.fixes.reading.chain import require_no_fixed_width
from leaklint.fixes.reading.counterparts import is_training_table
from leaklint.fixes.reading.nodes import method_call, name_of, names_in
from leaklint.fixes.reading.split_statement import Pick, slices_in
from leaklint.fixes.reading.steps import read_step
from leaklint.fixes.reading.uses import changes, definition, later_uses
from leaklint.fixes.refusal import present, require, the_only


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written and not any(each.split for each in case.affected))
    statement, fit = case.statement, present(method_call(case.call, "fit_transform"))
    prepared, tool = present(name_of(present(statement.assignment)[0])), present(name_of(fit.receiver))
    raw = present(name_of(the_only(fit.call.args).value))
    require(statement.value is fit.call and not statement.loops)
    require_no_fixed_width(case, [read_step(case, statement, None, set(), case.leak.site)], statement)
    pick = _training_slice(case, prepared)
    require(case.is_pandas(raw) or case.frame(raw).content.shape == "array")
    rows = f"{raw}{'.iloc' if case.is_pandas(raw) else ''}[{pick.statement.text(pick.key)}]"
    case.draft.insert_before(statement, [f"{tool}.fit({rows})"])
    case.draft.replace(statement, fit.method, "transform")
    return f"Fit `{tool}` on the rows of `{pick.target}` only"


def _training_slice(case: Case, prepared: str) -> Pick:
    """Its bounds must be known by the time of the fit, and the rows still in their order."""
    program, fitted_at = case.program, case.statement
    picks = (pick for use in later_uses(program, prepared, fitted_at) for pick in slices_in(use))
    own = (it for it in picks if it.table.value == prepared)
    pick = the_only(it for it in own if is_training_table(case, case.next_value(it.target)))
    require(fitted_at.always_precedes(pick.statement) and pick.statement.parent is fitted_at.parent)
    require(isinstance(pick.key, cst.Slice) and prepared not in names_in(pick.key))
    bounds = [name for name in names_in(pick.key) if not hasattr(builtins, name)]
    require(all(definition(program, name, pick.statement).index < fitted_at.index for name in bounds))
    passed = program.between(fitted_at, pick.statement)
    require(not any(changes(each, name) for each in passed for name in (prepared, *bounds)))
    return pick
