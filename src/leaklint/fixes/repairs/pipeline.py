"""Puts steps in a Pipeline with the model, so that each fold of a cross-validation fits its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from leaklint.engine.domain.sites import Site
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.case import Case
from leaklint.fixes.editing.imports import imported
from leaklint.fixes.editing.naming import variable_for
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.chain import Chain, follow_chain
from leaklint.fixes.reading.helpers import Handover, read_helper_call
from leaklint.fixes.reading.nodes import (
    called_name,
    method_call,
    name_of,
    names_in,
    text_of,
    unpacks,
    value_given,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.steps import RESAMPLING, Step
from leaklint.fixes.reading.uses import changes, definition, later_uses
from leaklint.fixes.refusal import expect, present, require, the_only


class _Stage(NamedTuple):
    label: str
    code: str


def repair(case: Case) -> str:
    require(case.leak.code == "LK201" or not case.learning.is_hand_written)
    sites = sorted({_handed_over_at(case, each) for each in case.affected}, key=lambda site: site.time)
    takers = dict.fromkeys(map(case.program.call_at, sites))
    builder = PipelineBuilder(case, follow_chain(case, case.program.at(sites[0]), sites[0]), sites[0])
    for statement, call in takers:
        builder.hand_pipeline_to(statement, call)
    builder.remove_the_steps()
    names = " and ".join(f"`{stage.code.partition('(')[0]}`" for stage in builder.stages)
    return f"Put {names} in a Pipeline with the model"


def _handed_over_at(case: Case, evaluation: Evaluation) -> Site:
    """The cross-validation, or the call of the user's helper in which the rows are split."""
    # Calls that make equal folds share the site of their split, so that of the fit tells them apart.
    site, own_calls = evaluation.fit.site, case.leak.site.context.calls
    require(evaluation.split and site.context.calls[: len(own_calls)] == own_calls)
    inner_calls = site.context.calls[len(own_calls) :]
    if not inner_calls:
        require(evaluation.is_fold)
        return site
    paths = (f"{package}.{evaluation.fit.model}" for package in KNOWN.model_packages)
    require(any(case.catalog.function(path, exact=True) for path in paths))
    return the_only(inner_calls)


class PipelineBuilder:
    def __init__(self, case: Case, chain: Chain, site: Site) -> None:
        self.case = case
        self.draft = case.draft
        self.chain = chain
        self.site = site
        require(not chain.narrowed_from and all(map(_is_bare, chain.steps)))
        kinds = {case.estimator(step.fit.receiver, site).does for step in chain.steps if step.fit}
        require(not {"resampler", "pipeline"} <= kinds)  # imbalanced-learn refuses a Pipeline as a step
        self.stages = [_stage(step) for step in chain.steps if step.fit]
        require(len({stage.label for stage in self.stages}) == len(self.stages))
        self.handled: set[cst.CSTNode] = set()
        """The names of prepared variables that the edits have dealt with."""
        self.predicts_each_row = False
        self.fits_the_steps = False
        """A search or a helper leaves a model that expects the rows as its own Pipeline prepares them."""
        self.applied: dict[Statement, str] = {}
        """The statements that prepare other rows for a search, with the variables that they store."""
        self._imports: dict[str, str] = {}

    def hand_pipeline_to(self, statement: Statement, call: cst.Call) -> None:
        last = self.chain.steps[-1].statement
        require(last.always_precedes(statement) and statement.scope is last.scope and not unpacks(call))
        self.require_unchanged_until(statement)
        if fit := method_call(call, "fit"):
            require(len(call.args) <= 2)
            self._pass_unprepared(statement, value_given(call, "X", at=0), value_given(call, "y", at=1))
            self._wrap_search(statement, expect(fit.receiver, cst.Name).value)
            return
        model, rows, labels = self._handover(call)
        self._pass_unprepared(statement, rows, labels)
        parts = ", ".join([*(stage.code for stage in self.stages), statement.text(model)])
        self.draft.replace(statement, model, f"{self._imported('make_pipeline', statement)}({parts})")

    def _handover(self, call: cst.Call) -> Handover:
        if called_name(call) in self.case.program.defined:
            self.fits_the_steps = True
            return read_helper_call(self.case.program, call, self.chain.current)
        require(called_name(call) in KNOWN.takes_pipeline)
        require(not value_given(call, "params", "fit_params", "return_estimator"))
        require(not (self.chain.resampler and value_given(call, "groups")))
        self.predicts_each_row |= called_name(call) in KNOWN.predicts_every_row
        model = present(value_given(call, "estimator", at=0))
        return Handover(model, value_given(call, "X", at=1), value_given(call, "y", at=2))

    def _imported(self, name: str, at: Statement) -> str:
        if name not in self._imports:
            path = f"{'imblearn' if self.chain.resampler else 'sklearn'}.pipeline.{name}"
            first = min(at, self.case.statement, key=lambda each: each.index)
            self._imports[name] = imported(self.case.program, self.draft, first, path)
        return self._imports[name]

    def require_unchanged_until(self, taker: Statement) -> None:
        chain, program = self.chain, self.case.program
        loops = [loop for loop in taker.loops if loop not in self.case.statement.ancestors]
        end = program.last_of(loops[-1]).index if loops else taker.index - 1
        for statement in program.statements[self.case.statement.index + 1 : end + 1]:
            # A step's estimator may well be made after the steps before it.
            done = (step.statement for step in chain.steps if step.statement.index < statement.index)
            names = chain.prepared.union(*(each.reads for each in done))
            require(statement in chain.members or not any(changes(statement, name) for name in names))

    def _pass_unprepared(
        self, statement: Statement, rows: cst.BaseExpression | None, labels: cst.BaseExpression | None
    ) -> None:
        require(name_of(rows) == self.chain.current)
        self.draft.replace(statement, present(rows), self.chain.start)
        self.handled.add(present(rows))
        if self.chain.first_labels:
            require(statement.text(present(labels)) == self.chain.final_labels)
            self.draft.replace(statement, present(labels), self.chain.first_labels)
            self.handled.add(present(labels))
        mentions = (name for name in statement.variables if name.value in self.chain.prepared)
        require(not self.chain.resampler or all(name in self.handled for name in mentions))

    def _wrap_search(self, fitted_at: Statement, search: str) -> None:
        program = self.case.program
        statement = definition(program, search, fitted_at)
        call = expect(present(statement.assignment)[1], cst.Call)
        require(not unpacks(call) and fitted_at.node and not fitted_at.assignment)
        for name in {name for step in self.chain.steps if step.fit for name in names_in(step.fit.receiver)}:
            bindings = (each for each in program.with_word(name) if each.binds(name))
            require(not any(statement.index < each.index < fitted_at.index for each in bindings))
        model = present(value_given(call, "estimator", at=0))
        quote = self._prefix_parameters(statement, present(value_given(call, *KNOWN.grid_parameters, at=1)))
        stages = [*self.stages, _Stage("model", statement.text(model))]
        require(all(stage.label != "model" for stage in self.stages))
        listed = ", ".join(f"({quote}{stage.label}{quote}, {stage.code})" for stage in stages)
        name = self.draft.fresh_name("pipeline", f"{search}_pipeline")
        self.draft.insert_before(statement, [f"{name} = {self._imported('Pipeline', statement)}([{listed}])"])
        self.draft.replace(statement, model, name)
        self.fits_the_steps = True
        for use in later_uses(program, search, statement):
            if use is not fitted_at:
                self._adapt_use(use, search)

    def _prefix_parameters(self, search: Statement, grid: cst.BaseExpression) -> str:
        """Returns the quote that the user writes."""
        statement, quote = search, '"'
        if isinstance(grid, cst.Name):
            statement = definition(self.case.program, grid.value, search)
            require(later_uses(self.case.program, grid.value, statement) == [search])
            grid = present(statement.assignment)[1]
        for table in [each.value for each in grid.elements] if isinstance(grid, cst.List) else [grid]:
            if isinstance(table, cst.Call) and name_of(table.func) == "dict":
                for keyword in (present(each.keyword) for each in table.args):
                    self.draft.replace(statement, keyword, f"model__{keyword.value}")
                continue
            for entry in expect(table, cst.Dict).elements:
                key = expect(expect(entry, cst.DictElement).key, cst.SimpleString)
                quote = key.quote[0]
                self.draft.replace(statement, key, f"{quote}model__{present(text_of(key))}{quote}")
        return quote

    def _adapt_use(self, statement: Statement, search: str) -> None:
        """The search now prepares its own input, and its parameters have new names."""
        accepted = set()
        for node in statement.nodes:
            if (called := method_call(node, *KNOWN.search_methods)) and name_of(called.receiver) == search:
                self._pass_raw_rows(statement, called.call)
                accepted.add(called.receiver)
            elif isinstance(node, cst.Attribute) and node.attr.value in KNOWN.search_scores:
                accepted.add(node.value)
        for shown in _shown(statement):
            if isinstance(shown, cst.Attribute) and shown.attr.value in KNOWN.search_descriptions:
                accepted.add(shown.value)
        require(all(name in accepted for name in statement.variables if name.value == search))

    def _pass_raw_rows(self, statement: Statement, call: cst.Call) -> None:
        rows = present(value_given(call, "X", at=0))
        tools = [step for step in self.chain.steps if step.fit and not step.new_labels]
        if not tools:  # a resampler does nothing to rows that are predicted
            return
        [tool, *others] = sorted(tools[0].learned)
        require(len(tools) == 1 and not others)
        origin, value = statement, rows
        if isinstance(rows, cst.Name):
            origin = definition(self.case.program, rows.value, statement)
            value = present(origin.assignment)[1]
        applied = present(method_call(value, "transform"))
        require(name_of(applied.receiver) == tool and origin.index > tools[0].statement.index)
        raw = expect(value_given(applied.call, at=0), cst.Name)
        between = self.case.program.between(origin, statement)
        require(not any(changes(each, raw.value) for each in between))
        self.draft.replace(statement, rows, raw.value)
        self.handled.update([rows, applied.receiver])
        if origin is not statement:
            self.applied[origin] = expect(rows, cst.Name).value

    def remove_the_steps(self) -> None:
        """They stay where other code reads their results, if the unprepared rows have their own name."""
        chain, program = self.chain, self.case.program
        statements = [step.statement for step in chain.steps]
        stored = [(step.statement, name) for step in chain.steps for name in _stored_by(step)]
        uses = {
            use
            for origin, name in (*stored, *self.applied.items())
            for use in later_uses(program, name, origin)
            if use not in statements
            and not all(
                it in self.handled for it in use.variables if it.value == name and it not in use.targets
            )
        }
        if uses:
            require(not (chain.resampler and self.predicts_each_row))
            require(not self.fits_the_steps and not chain.steps[0].head)
            require(chain.start not in chain.prepared and self.chain.first_labels not in chain.prepared)
            require(all(isinstance(step.fit.receiver, cst.Name) for step in chain.steps if step.fit))
            return
        for statement in self.applied:
            self.draft.delete(statement)
        for step in chain.steps:
            self._remove(step)

    def _remove(self, step: Step) -> None:
        statement = step.statement
        if step.head:
            self.draft.splice(
                statement, statement.start, statement.end, f"{step.source} = {statement.text(step.head)}"
            )
        else:
            self.draft.delete(statement)


def _is_bare(step: Step) -> bool:
    """Whether the statement is one call of the estimator on the rows, with nothing around it."""
    statement = step.statement
    found = method_call(statement.value, "transform", "fit", "fit_transform", *RESAMPLING)
    calls = [found] if found else []
    calls += [step.fit] if step.fit else []
    is_direct = all(value_given(each.call, "X", at=0) in step.data for each in calls)
    return bool(found) and is_direct and not step.in_place


def _stage(step: Step) -> _Stage:
    receiver = present(step.fit).receiver
    label = name_of(receiver) or variable_for(present(called_name(expect(receiver, cst.Call))))[0]
    require("__" not in label)
    return _Stage(label, step.statement.text(receiver))


def _stored_by(step: Step) -> set[str]:
    return {name for name in (step.target, name_of(step.new_labels), *step.learned) if name}


def _shown(statement: Statement) -> Iterator[cst.BaseExpression]:
    """The expressions that the statement only displays."""
    if isinstance(statement.node, cst.Expr):
        yield statement.node.value
    for node in statement.nodes:
        if isinstance(node, cst.Call) and called_name(node) in ("print", "display", "format"):
            for each in node.args:
                items = each.value.elements if isinstance(each.value, cst.Tuple) else [each]
                yield from (item.value for item in items if not each.star)
        elif isinstance(node, cst.FormattedStringExpression):
            yield node.expression
