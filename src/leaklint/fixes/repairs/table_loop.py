"""Fits a transformer once, on the training table, above a loop that fits it on each table in turn."""

from __future__ import annotations

from leaklint.fixes.case import Case
from leaklint.fixes.reading.fits import Fit, fits_of
from leaklint.fixes.reading.nodes import method_call, name_of
from leaklint.fixes.reading.table_loops import read_table_loop
from leaklint.fixes.refusal import present, require


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written and case.statement.loops)
    fit = present(method_call(case.call, "fit_transform"))
    tool = present(name_of(fit.receiver))
    require(case.estimator(fit.receiver).does == "transformer")
    loop = read_table_loop(case, Fit(case.statement, fit.call))
    users = [each for each in case.program.body_of(loop.header) if tool in each.words]
    require(users == [case.statement] and len(fits_of(case.statement, tool)) == 1)
    require(not any(each.scope is not loop.header.scope for each in case.program.with_word(tool)))
    case.draft.insert_before(loop.header, [f"{tool}.fit({loop.training_data})"])
    case.draft.replace(case.statement, fit.method, "transform")
    return f"Fit `{tool}` on `{loop.train}`, above the loop"
