"""Slices backwards from a split to the reported step, where all on the way can be repeated for each side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import libcst as cst

from leaklint.engine.domain.sites import Site
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.editing.library_names import is_imported
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes_between, definition, later_uses
from leaklint.fixes.refusal import NoFixError, present, require
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.steps import OTHER_CODE, Step, StepReader

USED_ELSEWHERE = "other code uses the prepared rows too"
_MOST_STEPS = 12


@dataclass
class Chain:
    steps: list[Step]

    @property
    def start(self) -> cst.BaseExpression:
        return present(self.steps[0].source)

    @property
    def result(self) -> str:
        return present(self.steps[-1].target)

    @property
    def statements(self) -> list[Statement]:
        return [step.statement for step in self.steps]

    @property
    def prepared(self) -> set[str]:
        """The variables that the steps store rows or labels in."""
        return {name for step in self.steps for name in step.stored}

    @property
    def columns(self) -> list[str]:
        return [column for step in self.steps for column in step.columns]

    @property
    def resampler(self) -> Step | None:
        return next((step for step in self.steps if step.new_labels), None)

    @property
    def labels(self) -> tuple[str, str] | None:
        """How the labels that the steps learn from are spelled: before them, and after them."""
        first = final = None
        for step in self.steps:
            if step.labels:
                spelling = step.statement.text(step.labels)
                require(final in (None, spelling), "the steps learn from different labels")
                first, final = first or spelling, name_of(step.new_labels) or spelling
        return (first, final) if first and final else None

    def readers(self, case: Case) -> list[Statement]:
        """All other statements that may read what the steps store."""
        uses = (later_uses(case.program, name, it.statement) for it in self.steps for name in it.stored)
        return [
            use for use in dict.fromkeys(use for some in uses for use in some) if use not in self.statements
        ]

    def require_unchanged_until(self, case: Case, taker: Statement, moving: Sequence[Statement] = ()) -> None:
        """The steps, and what is `moving` with them, must find the same at the split as where they stand."""
        require(
            self.statements[-1].always_precedes(taker) and taker.scope is case.statement.scope, OTHER_CODE
        )
        for statement in self.statements:
            for name in statement.reads.union(*(it.stored for it in self.steps if it.statement is statement)):
                if not is_imported(case.program, name, statement):
                    changing = changes_between(case.program, name, statement, taker)
                    if any(name == it.tool for it in self.steps):  # its other fits leave no trace in this one
                        changing = [it for it in changing if it.binds(name) or "set_params" in it.words]
                    require(
                        set(changing) <= {*self.statements, *moving}, f"`{name}` changes before the split"
                    )


def taken_at(case: Case, evaluation: Evaluation) -> Site:
    """The split, the cross-validation, or the call of the user's function in which the rows are split."""
    # Calls that make equal splits share their record, so the fit and the training rows tell them apart.
    steps = (it for it in evaluation.train.steps if not evaluation.is_fold or it in evaluation.separation)
    sites = (it for step in steps if (it := getattr(step, "site", None)) and it.time > case.leak.site.time)
    split = min(sites, key=lambda it: it.time, default=evaluation.fit.site)
    calls = [it.node for it in split.context.calls]
    own = [it.node for it in case.leak.site.context.calls]
    is_same_function = case.program.at(split).scope is case.statement.scope
    require(is_same_function or calls[: len(own)] == own, "the rows are split in another function")
    return split if is_same_function else (*split.context.calls[len(own) :], split)[0]


def first_chain(case: Case, given: list[cst.BaseExpression], taker: Statement, site: Site) -> Chain:
    """That of the first of these arguments which comes from the reported step."""
    reason = None
    for node in given:
        try:
            chain = slice_back(case, name_of(node), taker, site)
        except NoFixError as refusal:
            reason = reason or refusal.reason
            continue
        for step in chain.steps if case.leak.code != "LK201" else ():
            require_room_for_change(case, step.entry, step.fit and step.fit.receiver, site)
        return chain
    raise NoFixError(reason or OTHER_CODE)


def slice_back(case: Case, name: str | None, taker: Statement, site: Site) -> Chain:
    """The steps that make the variable which `taker` splits. Estimators are as they are at `site`."""
    steps: list[Step] = []
    at = taker
    while not any(step.statement is case.statement for step in steps):
        name = present(name, OTHER_CODE)
        origin = definition(case.program, name, at)
        start = max(origin, case.statement, key=lambda it: it.index)
        changing = changes_between(case.program, name, start, at)
        require(len(changing) <= _MOST_STEPS, OTHER_CODE)
        at = changing[-1] if changing else start
        require(at.index >= case.statement.index and at.parent is case.statement.parent, OTHER_CODE)
        try:
            steps.insert(0, StepReader(case, at, site, name).step)
        except NoFixError as refusal:
            raise NoFixError(refusal.reason if at is case.statement else OTHER_CODE) from None
        require(steps[0].target == name and len(steps) <= _MOST_STEPS, OTHER_CODE)
        name = name_of(nodes.root_of(steps[0].source) if steps[0].columns else steps[0].source)
        if tool := steps[0].applies:
            fits = changes_between(case.program, tool, definition(case.program, tool, at), at)
            at = fits[-1] if fits else definition(case.program, tool, at)
            steps.insert(0, StepReader(case, at, site, tool).step)
            is_own_fit = not steps[0].target and at.parent is case.statement.parent
            require(is_own_fit and name and name == name_of(steps[0].source), OTHER_CODE)
    require(sum(bool(step.new_labels) for step in steps) <= 1, "the rows are resampled twice")
    return Chain(steps)
