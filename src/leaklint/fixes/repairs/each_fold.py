"""Moves a fit into a hand-written loop over folds, where it learns from each fold's training rows."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import method_call, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import later_uses
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import USED_ELSEWHERE, slice_back


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written and all(each.is_fold for each in case.splits))
    site = present(case.splits[0].split_site)
    loop, statement = the_only(case.program.at(present(it.split_site)) for it in case.splits), case.statement
    positions = _training_positions(loop)
    chain = slice_back(case, name_of(the_only(statement.targets)), loop, site)
    step, raw = the_only(chain.steps), present(name_of(chain.start))
    fit = present(step.fit)
    require(fit.method.value == "fit_transform" and case.learning.what not in KNOWN.cross_fitted)
    require(not statement.loops and "\n" not in statement.text())
    require_room_for_change(case, step.entry, fit.receiver, site)
    chain.require_unchanged_until(case, case.program.last_of(loop))
    require(not step.tool or not later_uses(case.program, step.tool, statement), USED_ELSEWHERE)

    result = chain.result if chain.result != raw else case.draft.fresh_name(f"{raw}_fold", meaning=loop.index)
    for reader in chain.readers(case):
        is_inside = loop in reader.ancestors and reader.tree
        counted = {nodes.counted_by(node) for node in reader.nodes}
        for name in (it for it in reader.variables if it.value == chain.result):
            require(is_inside or reader is loop or name in counted, USED_ELSEWHERE)
            case.draft.replace(reader, name, result if is_inside else raw)
    given = [fit.call.args[0].value, *filter(None, [step.labels])]
    rows = ", ".join(case.rows_at(present(name_of(each)), positions) for each in given)
    fitted = f"{statement.text(fit.receiver)}.fit({rows}).transform({raw})"
    line = statement.text(None, {statement.targets[0]: result, fit.call: fitted})
    case.draft.insert_before(case.program.body_of(loop)[0], [line], unrelated=True)
    case.draft.delete(statement)
    return f"Fit {case.learning.what} on the training rows of each fold"


def _training_positions(loop: Statement) -> str:
    """The first variable of `for train, test in folds.split(X)`, which may be within `enumerate`."""
    header = expect(loop.tree, cst.For)
    target: cst.BaseExpression = header.target
    folds = header.iter
    if isinstance(folds, cst.Call) and name_of(folds.func) == "enumerate":
        target, folds = nodes.elements_of(target)[-1], folds.args[0].value
    require(method_call(folds, "split") and isinstance(target, cst.Tuple) and loop.code.endswith(":"))
    return present(name_of(nodes.elements_of(target)[0]))
