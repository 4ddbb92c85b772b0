"""Moves a step into a hand-written loop over folds, where it learns from each fold's training rows."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import method_call, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes, later_uses
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import USED_ELSEWHERE, Chain, slice_back
from leaklint.fixes.slicing.steps import OTHER_CODE, Step


def repair(case: Case) -> str:
    require(all(each.is_fold for each in case.splits))
    site = present(case.splits[0].split_site)
    loop, statement = the_only(case.program.at(present(it.split_site)) for it in case.splits), case.statement
    positions = _training_positions(loop)
    chain = slice_back(case, name_of(present(next(iter(statement.targets), None), OTHER_CODE)), loop, site)
    step = the_only(chain.steps, OTHER_CODE)
    require(not statement.loops and "\n" not in statement.text(), OTHER_CODE)
    chain.require_unchanged_until(case, case.program.last_of(loop))
    uses = later_uses(case.program, step.tool, statement) if step.tool else ()
    require(all(loop in it.ancestors and not changes(it, present(step.tool)) for it in uses), USED_ELSEWHERE)
    given = [present(name_of(it), OTHER_CODE) for it in filter(None, (step.source, step.labels))]
    raw = dict(zip(step.stored, given, strict=False))
    own = {
        it: case.draft.fresh_name(f"{it}_fold", meaning=statement.index) if it in given else it for it in raw
    }
    _rewrite_readers(case, chain, loop, {it: (raw[it], own[it]) for it in raw})

    replacing: dict[cst.CSTNode, str] = {it: own[it.value] for it in statement.targets}
    replacing |= _learning(case, step, {it: case.rows_at(it, positions) for it in given})
    first = case.program.body_of(loop)[0]
    case.draft.insert_before(first, [statement.text(None, replacing)], unrelated=True)
    case.draft.delete(statement)
    return "Learn from the training rows of each fold"


def _learning(case: Case, step: Step, training: dict[str, str]) -> dict[cst.CSTNode, str]:
    """What to rewrite in the step, given how to pick the training rows of each variable."""
    statement, fit, rows = step.statement, step.fit, ", ".join(training.values())
    if fit and step.new_labels:
        return {fit.call: f"{statement.text(fit.call.func)}({rows})"}
    require_room_for_change(case, step.entry, fit and fit.receiver, case.leak.site)
    if fit:
        require(fit.method.value == "fit_transform" and case.learning.what not in KNOWN.cross_fitted)
        return {fit.call: f"{statement.text(fit.receiver)}.fit({rows}).transform({name_of(step.source)})"}
    require(step.made and not step.function, OTHER_CODE)
    statistics = filter(None, (method_call(call, *KNOWN.summaries) for call in statement.calls))
    return {it.receiver: rows for it in statistics}


def _rewrite_readers(case: Case, chain: Chain, loop: Statement, names: dict[str, tuple[str, str]]) -> None:
    """For each variable that the step stores, `names` has that of the raw rows and that of the fold's."""
    header = expect(loop.tree, cst.For)
    positions = nodes.names_in(header.target)
    for reader in chain.readers(case):
        require(reader.tree, USED_ELSEWHERE)
        counted = set() if chain.resampler else set(map(nodes.counted_by, reader.nodes))
        for name in (it for it in reader.variables if it.value in names):
            raw, own = names[name.value]
            if loop not in reader.ancestors:
                require(reader is loop or name in counted, USED_ELSEWHERE)
                case.draft.replace(reader, name, raw)
            elif not chain.resampler:
                case.draft.replace(reader, name, own)
            else:  # the resampled rows are the training side, and the other side is picked from the raw ones
                pick = next((it for it in reader.around(name) if isinstance(it, cst.Subscript)), None)
                pick = present(pick, USED_ELSEWHERE)
                key = reader.text(pick.slice[0].slice).strip()
                is_whole = nodes.without_indexer(pick.value) is name and len(pick.slice) == 1
                require(is_whole and key in positions, USED_ELSEWHERE)
                is_training = key == _training_positions(loop)
                case.draft.replace(reader, pick, own if is_training else case.rows_at(raw, key))
    # The positions are those of the raw rows now, so they may serve nothing but the picks.
    sides = positions - {name_of(nodes.elements_of(header.target)[0])} if len(positions) > 2 else positions
    for statement in case.program.body_of(loop) if chain.resampler else ():
        read = [name.value for name in statement.variables]
        require(sum(map(sides.__contains__, read)) == sum(map(names.__contains__, read)), USED_ELSEWHERE)


def _training_positions(loop: Statement) -> str:
    """The first variable of `for train, test in folds.split(X)`, which may be within `enumerate`."""
    header = expect(loop.tree, cst.For)
    target: cst.BaseExpression = header.target
    folds = header.iter
    if isinstance(folds, cst.Call) and name_of(folds.func) == "enumerate":
        target, folds = nodes.elements_of(target)[-1], folds.args[0].value
    require(method_call(folds, "split") and isinstance(target, cst.Tuple) and loop.code.endswith(":"))
    return present(name_of(nodes.elements_of(target)[0]))
