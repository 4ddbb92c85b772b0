"""Moves steps behind each split that their result goes to. A cross-validation gets them as a Pipeline."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.fixes.editing.draft import comments_going_along, trailing_comment
from leaklint.fixes.editing.naming import says_prepared, variable_for
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.split_statement import SplitArray, SplitCall, read_split_call
from leaklint.fixes.reading.visibility import later_uses
from leaklint.fixes.refusal import present, require, the_only
from leaklint.fixes.repairs.pipeline import PipelineBuilder
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import USED_ELSEWHERE, Chain, first_chain, taken_at
from leaklint.fixes.slicing.steps import OTHER_CODE, Step

Rewrites = dict[cst.CSTNode, str]


def repair(case: Case) -> str:
    require(case.leak.code == "LK201" or not case.learning.is_hand_written)
    require(case.statement.targets or not case.statement.assignment)
    require(
        not case.statement.loops
        or not nodes.names_in(case.call) & {it.value for it in case.statement.targets}
    )
    site = min((taken_at(case, each) for each in case.affected), key=lambda it: it.time)
    taker = case.program.at(site)
    split = read_split_call(case.program, taker)
    require(split or case.program.with_any(KNOWN.split_functions))
    given = [
        it.value for it in case.program.call_at(site)[1].args if split or case.shape(name_of(it.value), site)
    ]
    chain = first_chain(case, given, taker, site)
    require(
        not any(step.selection or step.columns or step.made or step.function for step in chain.steps),
        OTHER_CODE,
    )
    return _Mover(case, chain).move(split)


class _Mover:
    def __init__(self, case: Case, chain: Chain) -> None:
        self.case, self.draft, self.chain = case, case.draft, chain
        self.raw = case.statement.text(chain.start)
        self.names: dict[Step, str] = {}
        """For the estimators that had none."""
        self.leaving: list[Statement] = []
        self.kept: Statement | None = None
        """The first step, if a part of it stays."""
        self.is_whole = False
        """There is one split, in the steps' own block, so their comments and constructors go along."""

    def move(self, first: SplitCall | None) -> str:
        case, chain = self.case, self.chain
        splits, folds, shown = self._sort_the_readers(first)
        is_single = len(splits) == 1 and not folds
        self.is_whole = is_single and splits[0].statement.parent is case.statement.parent
        self._require_unused_estimators(splits[-1].statement if is_single else None)
        require(
            self.is_whole or not (shown or any("\n" in it.text() for it in chain.statements)),
            USED_ELSEWHERE,
        )
        self.leaving = sorted([*self._constructors(), *chain.statements, *shown], key=lambda it: it.index)
        self.kept = self._keep_the_input(splits)
        if folds:
            builder = PipelineBuilder(case, chain, self.raw)
            for statement, call in folds:
                builder.hand_pipeline_to(statement, call, statement)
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
        self, first: SplitCall | None
    ) -> tuple[list[SplitCall], list[tuple[Statement, cst.Call]], list[Statement]]:
        """The splits, the cross-validations, and the statements that show resampled rows."""
        splits, folds, shown = [first] if first else [], [], []
        for reader in self.chain.readers(self.case):
            name = called_name(reader.value) if isinstance(reader.value, cst.Call) else None
            takers = [call for call in reader.calls if called_name(call) in KNOWN.takes_pipeline]
            if first and reader is first.statement:
                continue
            if name in KNOWN.split_functions:
                splits.append(present(read_split_call(self.case.program, reader), USED_ELSEWHERE))
            elif takers:
                require(sum(it.value == self.chain.result for it in reader.variables) == 1, USED_ELSEWHERE)
                folds.append((reader, takers[0]))
            elif first and (self._shows_resampled_rows(reader, first) or self._wraps_labels(reader, first)):
                shown.append(reader)
            else:
                self._use_raw_rows(reader, self._counting(reader))
        require(splits, USED_ELSEWHERE)
        return splits, folds, shown

    def _shows_resampled_rows(self, reader: Statement, split: SplitCall) -> bool:
        """Their numbers change whatever the repair. Any other output has to stay as it is."""
        resampler = self.chain.resampler
        is_between = resampler and resampler.statement.index < reader.index < split.statement.index
        is_plain = isinstance(reader.node, cst.Expr) and reader.parent is self.case.statement.parent
        looks_up = any(
            isinstance(it, cst.Attribute) and it.attr.value in ("loc", "iloc") for it in reader.nodes
        )
        return bool(is_between and is_plain and not looks_up) and all(
            called_name(it) in KNOWN.shows for it in reader.calls
        )

    def _wraps_labels(self, reader: Statement, split: SplitCall) -> bool:
        """As in `y = pd.Series(y)` after resampling."""
        resampler, (target, call) = self.chain.resampler, reader.assignment or (None, None)
        if not (resampler and isinstance(call, cst.Call) and called_name(call) in ("Series", "DataFrame")):
            return False
        is_plain = name_of(target) == name_of(resampler.new_labels) == name_of(nodes.value_given(call, at=0))
        is_between = reader.always_precedes(split.statement) and reader.parent is resampler.statement.parent
        return is_plain and is_between and len(call.args) == 1

    def _counting(self, statement: Statement) -> set[cst.CSTNode]:
        """The names in `len(X)`, which only resampling changes."""
        return set() if self.chain.resampler else set(filter(None, map(nodes.counted_by, statement.nodes)))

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
                chain.require_unchanged_until(self.case, statement, self.leaving)
                self.draft.replace(statement, name, originals[name.value])

    def _require_unused_estimators(self, split: Statement | None) -> None:
        """After a single split they are fitted as before, and with several no one fit counts."""
        for step in (it for it in self.chain.steps if not it.new_labels):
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
                uses = later_uses(self.case.program, step.tool, above)
                if not step.new_labels or uses == [step.statement]:
                    yield above

    def _keep_the_input(self, splits: list[SplitCall]) -> Statement | None:
        """Where the first step picks its rows too, that part stays, unless its name would mislead."""
        first, start = self.chain.steps[0], self.chain.start
        if isinstance(start, cst.Name):
            return None
        require(len(splits) == 1, OTHER_CODE)
        if says_prepared(present(first.target)):
            require(all(called_name(it) == "drop" for it in nodes.calls_in(start)), OTHER_CODE)
            return None
        statement, self.raw = first.statement, present(first.target)
        end = statement.end + len(trailing_comment(statement))
        self.draft.splice(statement, statement.start, end, f"{self.raw} = {statement.text(start)}")
        return statement

    def _comments(self, statement: Statement, split: SplitCall) -> list[str]:
        leaving = [each for each in self.leaving if each is not self.kept]
        return (
            comments_going_along(self.case.program, statement, leaving, split.statement)
            if self.is_whole
            else []
        )

    def _array(self, split: SplitCall, spelling: str) -> SplitArray:
        return the_only(
            (it for it in split.arrays if it.spelling == spelling), "the labels are not split with the rows"
        )

    def _prepare_after(self, split: SplitCall) -> None:
        chain = self.chain
        chain.require_unchanged_until(self.case, split.statement, self.leaving)
        # Each side would be numbered anew, and no longer line up with its labels. Resampled rows are anyway.
        after_resampler = [
            later for step, later in pairwise(chain.steps) if step.new_labels and not later.fit
        ]
        is_renumbered = any(step.renumbers and step not in after_resampler for step in chain.steps)
        is_rebuilt = chain.resampler and any(it.words & {"DataFrame", "Series"} for it in self.leaving)
        raw = (chain.start, chain.resampler.labels) if chain.resampler else ()
        is_renumbered |= bool(is_rebuilt) and len({self.case.is_pandas(name_of(it)) for it in raw}) > 1
        require(not is_renumbered, "the data frame that is rebuilt here would get another index")
        rows, labels = self._array(split, chain.result), chain.labels and self._array(split, chain.labels[1])
        require(not chain.resampler or len(split.arrays) == 2, "further arrays are split along with the rows")
        if chain.resampler:
            split.require_sized_by_shares()
        self._use_raw_rows(split.statement, {rows.given})
        self.draft.insert_after(split.statement, self._moved_lines(split, rows, labels))

    def _moved_lines(self, split: SplitCall, rows: SplitArray, labels: SplitArray | None) -> Iterator[str]:
        steps = {step.statement: step for step in self.chain.steps}
        sides = dict.fromkeys(self.chain.prepared, rows.train)
        if labels and labels.spelling in sides:
            sides[labels.spelling] = labels.train
        for statement in self.leaving:
            if statement in steps:
                first, *rest = self._lines(steps[statement], rows, labels)
            else:
                renamed: Rewrites = {it: sides[it.value] for it in statement.variables if it.value in sides}
                held: Rewrites = (
                    dict.fromkeys(renamed, present(labels).held) if renamed and statement.assignment else {}
                )
                first, rest = statement.text(None, renamed), [statement.text(None, held)] if held else []
            yield from (*self._comments(statement, split), first + trailing_comment(statement), *rest)

    def _lines(self, step: Step, rows: SplitArray, labels: SplitArray | None) -> Iterator[str]:
        """The step for the training side, and for the held-out side."""
        statement, fit = step.statement, step.fit
        learning: Rewrites = dict.fromkeys(step.data, rows.train)
        applying: Rewrites = dict.fromkeys(step.data, rows.held)
        learning.update((node, present(labels).train) for node in (step.labels, step.new_labels) if node)
        if fit and step.target and not step.new_labels:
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
