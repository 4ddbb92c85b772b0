"""Moves steps behind each split that their result goes to. A cross-validation gets them as a Pipeline."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Frame
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.editing.draft import comments_going_along, trailing_comment
from leaklint.fixes.editing.naming import class_for_function, says_prepared, variable_for
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, method_call, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.split_statement import Pick, SplitArray, SplitCode, read_picks, read_split_call
from leaklint.fixes.reading.visibility import later_uses
from leaklint.fixes.refusal import NoFixError, expect, present, require, the_only
from leaklint.fixes.repairs.pipeline import PipelineBuilder, rows_handed_over
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import OTHER_CODE, USED_ELSEWHERE, Chain, Step, slice_back

Rewrites = dict[cst.CSTNode, str]


def repair(case: Case) -> str:
    require(case.leak.code == "LK201" or not case.learning.is_hand_written)
    require(
        not case.statement.loops
        or not nodes.names_in(case.call) & {it.value for it in case.statement.targets}
    )
    site = min((_taken_at(case, each) for each in case.affected), key=lambda it: it.time)
    split = _split_at(case, site)
    taker = split.statements[0] if split else case.program.at(site)
    given = [array.given for array in split.arrays] if split else rows_handed_over(case, site)
    chain = _first_chain(case, given, taker, site)
    if case.leak.code != "LK201":
        for step in chain.steps:
            require_room_for_change(case, step.entry, step.fit and step.fit.receiver, site)
    if split or any(not it.words.isdisjoint(KNOWN.split_functions) for it in chain.readers(case)):
        return _Mover(case, chain, site).move(split)
    builder = PipelineBuilder(case, chain, site)
    for statement, call in dict.fromkeys(case.program.call_at(_taken_at(case, it)) for it in case.affected):
        builder.hand_pipeline_to(statement, call)
    return builder.finish()


def _taken_at(case: Case, evaluation: Evaluation) -> Site:
    """The split, the cross-validation, or the call of the user's helper in which the rows are split."""
    # Calls that make equal splits share their record, so the fit and the training rows tell them apart.
    site, own_calls = evaluation.fit.site, case.leak.site.context.calls
    steps = (getattr(step, "site", None) for step in evaluation.train.steps)
    split = min(
        (it for it in steps if it and it.time > case.leak.site.time), key=lambda it: it.time, default=site
    )
    require(split.context.calls[: len(own_calls)] == own_calls, "the rows are split in another function")
    return (*split.context.calls[len(own_calls) :], split)[0]


def _split_at(case: Case, site: Site) -> SplitCode | None:
    """None for a cross-validation or a helper, which keeps the sides to itself."""
    statement = case.program.at(site)
    if isinstance(site.node, cst.Call) and called_name(site.node) != "split":
        is_split = called_name(site.node) in KNOWN.split_functions
        return present(read_split_call(case.program, statement), OTHER_CODE) if is_split else None

    def is_training(name: str) -> bool:
        rows = expect(case.trace.next_value(name, case.leak.site), Frame).content.rows
        return all(case.study.separation(rows, it.rows) for it in case.splits[:1])

    return read_picks(case.program, statement, is_training)


def _first_chain(case: Case, given: list[cst.BaseExpression], taker: Statement, site: Site) -> Chain:
    reason = None
    for node in given:
        try:
            return slice_back(case, name_of(node), taker, site)
        except NoFixError as refusal:
            reason = reason or refusal.reason
    raise NoFixError(reason or OTHER_CODE)


class _Mover:
    def __init__(self, case: Case, chain: Chain, site: Site) -> None:
        self.case, self.draft, self.chain, self.site = case, case.draft, chain, site
        self.raw = case.statement.text(chain.start)
        self.names: dict[Step, str] = {}
        """For the estimators that had none."""
        self.leaving: list[Statement] = []
        self.kept: Statement | None = None
        """The first step, if a part of it stays."""
        self.is_whole = False
        """There is one split, in the steps' own block, so their comments and constructors go along."""

    def move(self, first: SplitCode | None) -> str:
        case, chain = self.case, self.chain
        splits, folds, shown = self._sort_the_readers(first)
        is_single = len(splits) == 1 and not folds
        self.is_whole = is_single and splits[0].statements[-1].parent is case.statement.parent
        self._require_unused_estimators(splits[-1].statements[-1] if is_single else None)
        require(
            self.is_whole or not (shown or any("\n" in it.text() for it in chain.statements)),
            USED_ELSEWHERE,
        )
        self.leaving = sorted([*self._constructors(), *chain.statements, *shown], key=lambda it: it.index)
        self.kept = self._keep_the_input(splits)
        if folds:
            builder = PipelineBuilder(case, chain, self.site, self.raw)
            for statement, call in folds:
                builder.hand_pipeline_to(statement, call)
        for split in splits:
            self._prepare_after(split)
        for statement in self.leaving:
            require("leaklint:" not in trailing_comment(statement), "a leaklint comment would have to move")
            if statement is not self.kept:
                self.draft.delete(statement, len(self._comments(statement, splits[0])))
        train = self._array(splits[0], chain.result).train
        return (
            f"Split first, and learn from `{train}` only"
            if is_single
            else "Learn from the training side of each split"
        )

    def _sort_the_readers(
        self, first: SplitCode | None
    ) -> tuple[list[SplitCode], list[tuple[Statement, cst.Call]], list[Statement]]:
        """The splits, the cross-validations, and the statements that show resampled rows."""
        splits, folds, shown = [first] if first else [], [], []
        for reader in self.chain.readers(self.case):
            name = called_name(reader.value) if isinstance(reader.value, cst.Call) else None
            takers = [call for call in reader.calls if called_name(call) in KNOWN.takes_pipeline]
            if first and reader in first.statements:
                continue
            if name in KNOWN.split_functions:
                splits.append(present(read_split_call(self.case.program, reader), USED_ELSEWHERE))
            elif takers:
                require(sum(it.value == self.chain.result for it in reader.variables) == 1, USED_ELSEWHERE)
                folds.append((reader, takers[0]))
            elif first and self._shows_resampled_rows(reader, first):
                shown.append(reader)
            else:
                self._use_raw_rows(reader, self._counting(reader))
        require(splits, USED_ELSEWHERE)
        return splits, folds, shown

    def _shows_resampled_rows(self, reader: Statement, split: SplitCode) -> bool:
        """Their numbers change whatever the repair. Any other output has to stay as it is."""
        resampler = self.chain.resampler
        is_between = resampler and resampler.statement.index < reader.index < split.statements[0].index
        is_plain = isinstance(reader.node, cst.Expr) and reader.parent is self.case.statement.parent
        looks_up = any(
            isinstance(it, cst.Attribute) and it.attr.value in ("loc", "iloc") for it in reader.nodes
        )
        return bool(is_between and is_plain and not looks_up) and all(
            called_name(it) in KNOWN.shows for it in reader.calls
        )

    def _counting(self, statement: Statement) -> set[cst.CSTNode]:
        """The names in `folds.split(X, y)` and `len(X)`. Resampling changes the latter."""
        splitting = [
            it
            for node in statement.calls
            if (it := method_call(node, "split")) and statement.keyword == "for"
        ]
        found: set[cst.CSTNode] = {each.value for it in splitting for each in it.call.args[:2]}
        return (
            found
            if self.chain.resampler
            else found.union(filter(None, map(nodes.counted_by, statement.nodes)))
        )

    def _use_raw_rows(self, statement: Statement, allowed: set[cst.CSTNode]) -> None:
        """The `allowed` names, and their labels, get the rows as they are before the steps."""
        chain, labels = self.chain, self.chain.labels
        originals = {chain.result: self.raw} | ({labels[1]: labels[0]} if labels else {})
        is_call = statement.value in statement.calls
        require(statement.tree and statement.scope is self.case.statement.scope, USED_ELSEWHERE)
        for name in statement.variables:
            if name.value in chain.prepared and name not in statement.targets:
                is_label = labels and name.value == labels[1] and is_call and allowed
                require((name in allowed or is_label) and name.value in originals, USED_ELSEWHERE)
                require(isinstance(chain.start, cst.Name) or is_call, USED_ELSEWHERE)
                chain.require_unchanged_until(self.case, statement)
                self.draft.replace(statement, name, originals[name.value])

    def _require_unused_estimators(self, split: Statement | None) -> None:
        """After a single split they are fitted as before, and with several no one fit counts."""
        for step in self.chain.steps:
            for use in later_uses(self.case.program, step.tool, step.statement) if step.tool else ():
                is_after = split and split.always_precedes(use) and use.scope is split.scope
                require(use in self.chain.statements or is_after, f"`{step.tool}` is used elsewhere too")

    def _constructors(self) -> Iterator[Statement]:
        """An estimator that is made on the line above its fit moves with it."""
        for step in self.chain.steps if self.is_whole else ():
            above = self.case.program.statements[max(step.statement.index - 1, 0)]
            is_neighbour = above.is_just_above(step.statement) and above.parent is step.statement.parent
            target, value = (above.assignment if is_neighbour else None) or (None, None)
            is_plain = isinstance(value, cst.Call) and not any(map(self.case.value, above.reads))
            if is_plain and step.tool and name_of(target) == step.tool:
                yield above

    def _keep_the_input(self, splits: list[SplitCode]) -> Statement | None:
        """Where the first step picks its rows too, that part stays, unless its name would mislead."""
        first, start = self.chain.steps[0], self.chain.start
        if isinstance(start, cst.Name):
            return None
        require(len(splits) == 1 and not splits[0].arrays[0].picks, OTHER_CODE)
        if says_prepared(present(first.target)):
            require(all(called_name(it) == "drop" for it in nodes.calls_in(start)), OTHER_CODE)
            return None
        statement, self.raw = first.statement, present(first.target)
        end = statement.end + len(trailing_comment(statement))
        self.draft.splice(statement, statement.start, end, f"{self.raw} = {statement.text(start)}")
        return statement

    def _comments(self, statement: Statement, split: SplitCode) -> list[str]:
        leaving = [each for each in self.leaving if each is not self.kept]
        return (
            comments_going_along(self.case.program, statement, leaving, split.statements[0])
            if self.is_whole
            else []
        )

    def _array(self, split: SplitCode, spelling: str) -> SplitArray:
        return the_only(
            (it for it in split.arrays if it.spelling == spelling), "the labels are not split with the rows"
        )

    def _prepare_after(self, split: SplitCode) -> None:
        chain, last = self.chain, split.statements[-1]
        chain.require_unchanged_until(self.case, split.statements[0])
        # Each side would be numbered anew, and no longer line up with its labels. Resampled rows are anyway.
        after_resampler = [
            later for step, later in pairwise(chain.steps) if step.new_labels and not later.fit
        ]
        is_renumbered = any(step.renumbers and step not in after_resampler for step in chain.steps)
        require(not is_renumbered, "the data frame that is rebuilt here would get another index")
        rows, labels = self._array(split, chain.result), chain.labels and self._array(split, chain.labels[1])
        require(not chain.resampler or len(split.arrays) == 2, "further arrays are split along with the rows")
        picks = [pick for array in split.arrays for pick in array.picks if pick.table.value in chain.prepared]
        for statement in split.statements:
            if not picks:
                self._use_raw_rows(statement, {rows.given})
        for pick in picks:
            self._pick_raw_rows(pick)
        self.draft.insert_after(last, self._moved_lines(split, rows, labels))

    def _moved_lines(self, split: SplitCode, rows: SplitArray, labels: SplitArray | None) -> Iterator[str]:
        steps = {step.statement: step for step in self.chain.steps}
        sides = dict.fromkeys(self.chain.prepared, rows.train)
        if labels and labels.spelling in sides:
            sides[labels.spelling] = labels.train
        for statement in self.leaving:
            if statement in steps:
                first, *rest = self._lines(steps[statement], rows, labels)
            else:
                renamed: Rewrites = {it: sides[it.value] for it in statement.variables if it.value in sides}
                first, rest = statement.text(None, renamed), []
            yield from (*self._comments(statement, split), first + trailing_comment(statement), *rest)

    def _pick_raw_rows(self, pick: Pick) -> None:
        """Positions must still pick rows, where the steps made an array of a data frame or of a column."""
        case, chain = self.case, self.chain
        original = self.raw if pick.table.value == chain.result else present(chain.labels)[0]
        is_plain = not nodes.names_in(pick.key) & chain.prepared
        require(is_plain and (not chain.resampler or isinstance(pick.key, cst.Index)), OTHER_CODE)
        self.draft.replace(pick.statement, pick.node, case.rows_at(original, pick.statement.text(pick.key)))

    def _lines(self, step: Step, rows: SplitArray, labels: SplitArray | None) -> Iterator[str]:
        """The step for the training side, and for the held-out side."""
        statement, fit = step.statement, step.fit
        learning: Rewrites = dict.fromkeys(step.data, rows.train)
        applying: Rewrites = dict.fromkeys(step.data, rows.held)
        learning.update((node, present(labels).train) for node in (step.labels, step.new_labels) if node)
        if step.function:
            require(self.case.is_wide(name_of(self.chain.start)), OTHER_CODE)
            made = class_for_function(self.case.program, self.draft, statement, step.function)
            name = self._name(step, made.rpartition(".")[2])
            yield f"{name} = {made}()"
            learning[step.function.func], applying[step.function.func] = (
                f"{name}.fit_transform",
                f"{name}.transform",
            )
        elif fit and step.target and not step.new_labels:
            is_chained, name = fit.method.value == "fit", name_of(fit.receiver) or ""
            if isinstance(fit.receiver, cst.Call):
                name, made_by = (
                    self._name(step, present(called_name(fit.receiver))),
                    fit.call if is_chained else fit.receiver,
                )
                yield f"{name} = {statement.text(made_by, learning)}"
                learning[made_by] = name
            data = statement.text(fit.call.args[0].value, applying)
            applying[fit.call] = name if is_chained else f"{name}.transform({data})"
        yield statement.text(None, learning)
        if step.target and not step.new_labels:
            yield statement.text(None, applying)

    def _name(self, step: Step, kind: str) -> str:
        alike = [it for it, name in self.names.items() if it is not step and name in variable_for(kind)]
        return self.names.setdefault(
            step, self.draft.fresh_name(*variable_for(kind), meaning=(kind, len(alike)))
        )
