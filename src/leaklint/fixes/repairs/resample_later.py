"""Moves a resampler behind a split that its rows only reach through calls and returns of functions."""

from __future__ import annotations

import builtins

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Frame
from leaklint.fixes.editing.library_names import is_imported
from leaklint.fixes.editing.naming import says_prepared
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, method_call, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.split_statement import SplitArray, SplitCall, read_split_call
from leaklint.fixes.reading.visibility import changes_between, construction, later_uses, mentions_of, owner
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.slicing.applicability import applicable
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import USED_ELSEWHERE


def repair(case: Case) -> str:
    fit = present(method_call(case.call, *KNOWN.resampling_methods))
    applicable(case, fit.receiver, case.leak.site)
    sides = (it.split_site for it in case.affected if not it.is_fold)
    site = the_only({it.node: it for it in sides if it}.values())
    step, call = _step(case)
    statement, split = case.program.at(step), _split(case, site)
    require(step.guard <= site.guard and site.guard <= step.guard and not statement.loops)
    _require_one_run(case, step)
    _require_one_run(case, site)
    split.require_any_length(case.program)
    given = [expect(it.value, cst.Name) for it in nodes.positional(call)]
    stored = [expect(it, cst.Name).value for it in nodes.elements_of(present(statement.assignment)[0])]
    require(len(given) == len(stored) == len(split.arrays) == 2)

    training, shown = {}, set()
    for name, raw, array in zip(stored, given, split.arrays, strict=True):
        training[name] = array.train
        shown |= _pass_raw_rows(case, step, name, raw.value, split, array, site)
    replacing: dict[cst.CSTNode, str] = {
        it: array.train for it, array in zip(given, split.arrays, strict=True)
    }
    needed = nodes.names_in(call) - {it.value for it in given}
    lines = []
    if (
        statement is case.statement
        and (tool := name_of(fit.receiver))
        and owner(case.program, statement, tool)
    ):
        made, constructor = construction(case.program, fit.receiver, statement)
        require(
            made.value is constructor and later_uses(case.program, tool, made) == [statement], USED_ELSEWHERE
        )
        require(made.scope is split.statement.scope or not owner(case.program, split.statement, tool))
        needed = needed - {tool} | made.reads
        lines.append(made.text())
        case.draft.delete(made)
    lines.append(f"{', '.join(training.values())} = {statement.text(call, replacing)}")
    for use in sorted(shown, key=lambda it: it.index):
        needed |= use.reads - training.keys()
        lines.append(use.text(None, {it: training[it.value] for it in use.variables if it.value in training}))
    for name in needed:
        _require_in_sight(case, name, step, site)
    for each in (statement, *shown):
        require(each.parent is statement.parent and "leaklint:" not in each.text(), USED_ELSEWHERE)
        case.draft.delete(each)
    _write_behind(case, split, lines)
    return f"Split first, and resample `{split.arrays[0].train}` only"


def _step(case: Case) -> tuple[Site, cst.Call]:
    """The resampling, or the call of a function that does nothing else."""
    statement, site = case.statement, case.leak.site
    function = statement.scope
    body = case.program.body_of(function) if function and site.context.calls else []
    returned = getattr(body[-1].node, "value", None) if body and body[-1].keyword == "return" else None
    stored = [it.value for it in statement.targets]
    is_result = returned and (
        returned is case.call or list(map(name_of, nodes.elements_of(returned))) == stored
    )
    parameters = nodes.parameters_of(function and function.tree)[:2]
    is_input = parameters == [name_of(it.value) for it in case.call.args]
    if (
        is_result
        and is_input
        and not any(it.changed & {*parameters, *stored} for it in body if it is not statement)
    ):
        site = site.context.calls[-1]
    at, call = case.program.call_at(site)
    require(at.value is call and at.assignment)
    return site, call


def _split(case: Case, site: Site) -> SplitCall:
    """Sides that are returned at once get names."""
    statement, call = case.program.call_at(site)
    if not (isinstance(statement.node, cst.Return) and statement.node.value is call):
        return present(read_split_call(case.program, statement))
    require(called_name(call) in KNOWN.split_functions - case.program.defined and not nodes.unpacks(call))
    arrays = [
        SplitArray(it.value, f"{at}_train", f"{at}_test")
        for it, at in zip(nodes.positional(call), "Xyw", strict=False)
    ]
    words = {word for it in case.program.body_of(present(statement.scope)) for word in it.words}
    require(all(words.isdisjoint(it[1:]) for it in arrays))
    return SplitCall(statement, call, arrays)


def _require_one_run(case: Case, site: Site) -> None:
    """Any other call of the functions around it would gain or lose the resampling too."""
    require(len(case.trace.executions(site.statement)) == 1 and not site.context.loops)
    if function := case.program.at(site).scope:
        is_once = (
            not function.parent and len(mentions_of(case.program, function.targets[0].value, function)) == 2
        )
        require(is_once and site.context.calls, "the function has other callers")


def _pass_raw_rows(
    case: Case, step: Site, name: str, raw: str, split: SplitCall, array: SplitArray, site: Site
) -> set[Statement]:
    """All that read the resampled table must only hand it on. Returns those that show it."""
    program, statement, run = case.program, case.program.at(step), case.trace.execution_at(step)
    table = expect(present(case.trace.writes[run].get(name)).value, Frame)
    require(
        case.value(name_of(array.given), site) is table and table not in case.history.changed_by,
        USED_ELSEWHERE,
    )
    bindings = [it for it in case.trace.bindings[table] if it.time >= case.trace.writes[run][name].time]
    shown = set()
    for binding in bindings:
        is_parameter = binding not in case.trace.writes[present(binding.execution)].values()
        at = program.at(present(binding.execution).site)
        if is_parameter:
            function = called_name(expect(binding.context.calls[-1].node, cst.Call)) or ""
            at = program.body_of(the_only(it for it in program.with_word(function) if it.binds(function)))[0]
        uses = later_uses(program, binding.name, at) + (
            [at] if is_parameter and binding.name in at.reads else []
        )
        is_own = at is statement and not is_parameter
        require(
            is_own or not says_prepared(binding.name), f"`{binding.name}` would hold other rows than it says"
        )
        for use in uses:
            if is_own and use.only_shows:
                shown.add(use)
                continue
            mentions = [it for it in use.variables if it.value == binding.name and it not in use.targets]
            is_passed = use is split.statement or all(_is_handed_on(case, use, it, table) for it in mentions)
            require(use.tree and is_passed, USED_ELSEWHERE)
            require(not is_own or set(changes_between(program, raw, at, use)) <= {use}, USED_ELSEWHERE)
            for mention in mentions if is_own else ():
                case.draft.replace(use, mention, raw)
    return shown


def _is_handed_on(case: Case, statement: Statement, name: cst.Name, table: Frame) -> bool:
    """To a function that was followed, or to a caller that gives it a name."""
    holder = next(it for it in statement.around(name) if type(it) not in (cst.Arg, cst.Element, cst.Tuple))
    bindings = case.trace.bindings[table]
    if isinstance(holder, cst.Return):
        ends = (it for it in bindings if it.execution and it.execution in case.trace.returns)
        runs = (run for it in ends for run in case.trace.returns[present(it.execution)])
        return statement in (case.program.at(it.site) for it in runs)
    calls = (case.program.call_at(call)[1] for it in bindings for call in it.context.calls[-1:])
    return any(it is holder for it in calls)


def _require_in_sight(case: Case, name: str, step: Site, split: Site) -> None:
    at = case.program.at(split)
    binding = case.trace.binding(name, step)
    is_same = binding is case.trace.binding(name, split) and (binding or not owner(case.program, at, name))
    is_global = hasattr(builtins, name) or name in case.program.defined or is_imported(case.program, name, at)
    require(is_same and (binding or is_global), f"`{name}` is not in sight where the rows are split")


def _write_behind(case: Case, split: SplitCall, lines: list[str]) -> None:
    at = split.statement
    if at.keyword == "return":
        sides = ", ".join(name for it in split.arrays for name in (it.train, it.held))
        case.draft.splice(at, at.start, at.start + len("return"), f"{sides} =")
        lines.append(f"return {sides}")
    case.draft.insert_after(at, lines)
