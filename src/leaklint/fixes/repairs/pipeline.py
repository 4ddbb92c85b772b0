"""Puts steps in a Pipeline with the model, so that each fold of a cross-validation fits its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.fixes.editing.library_names import imported
from leaklint.fixes.editing.naming import says_prepared, variable_for
from leaklint.fixes.reading.nodes import (
    called_name,
    calls_in,
    method_call,
    name_of,
    names_in,
    text_of,
    unpacks,
    value_given,
)
from leaklint.fixes.reading.scoring_helper import Handover, read_helper_call
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes, definition, later_uses
from leaklint.fixes.refusal import expect, present, require
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import Chain, Step

_ODD_CALL = "the cross-validation takes arguments that a Pipeline would not pass on"
_SEARCH_IN_USE = "later code uses the search, or its grid, in a way that a Pipeline would break"


class _Stage(NamedTuple):
    label: str
    code: str


def rows_handed_over(case: Case, site: Site) -> list[cst.BaseExpression]:
    """The tables that a cross-validation, a search's fit or a helper's call is given."""
    return [
        each.value for each in case.program.call_at(site)[1].args if case.shape(name_of(each.value), site)
    ]


class PipelineBuilder:
    def __init__(self, case: Case, chain: Chain, site: Site, raw: str | None = None) -> None:
        """With the name of the `raw` rows, it is for the caller to remove the steps."""
        self.case, self.draft, self.chain = case, case.draft, chain
        require(all(map(_is_bare, chain.steps)), "code around the steps cannot go into a Pipeline")
        is_named = any("DataFrame" in it.words for it in chain.statements)
        needs_names = is_named and case.program.with_any(
            KNOWN.picks_own_columns | {"cat_features", "categorical_feature"}
        )
        require(not needs_names, "the model may need the columns' names, which a Pipeline would not pass on")
        kinds = {step.entry.does for step in chain.steps if step.entry}
        require(not {"resampler", "pipeline"} <= kinds, "imbalanced-learn refuses a Pipeline as a step")
        self.stages = [_stage(step) for step in chain.steps if step.fit]
        require(
            len({stage.label for stage in self.stages}) == len(self.stages), "one transformer is fitted twice"
        )
        self.raw = raw
        self.handed: dict[cst.CSTNode, Statement] = {}
        """Where the prepared rows are handed over."""
        self.handled: set[cst.CSTNode] = set()
        """The names of prepared variables that the edits have dealt with."""
        self.predicts_each_row = False
        self.fits_the_steps = False
        """A search or a helper leaves a model that expects the rows as its own Pipeline prepares them."""
        self.applied: dict[Statement, str] = {}
        """The statements that prepare other rows for a search, with the variables that they store."""
        self._imports: dict[str, str] = {}

    def hand_pipeline_to(self, statement: Statement, call: cst.Call) -> None:
        require(not unpacks(call), _ODD_CALL)
        self.chain.require_unchanged_until(self.case, statement)
        if fit := method_call(call, "fit"):
            require(len(call.args) <= 2, _ODD_CALL)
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
            models = {each.fit.model for each in self.case.affected}
            is_known = self.case.setting.catalog.function
            require(
                all(
                    any(is_known(f"{it}.{model}", exact=True) for it in KNOWN.model_packages)
                    for model in models
                )
            )
            return read_helper_call(self.case.program, call, self.chain.result)
        require(called_name(call) in KNOWN.takes_pipeline, "this cross-validation does not take a Pipeline")
        require(not value_given(call, "params", "fit_params", "return_estimator"), _ODD_CALL)
        require(not (self.chain.resampler and value_given(call, "groups")), _ODD_CALL)
        self.predicts_each_row |= called_name(call) in KNOWN.predicts_every_row
        model = present(value_given(call, "estimator", at=0))
        return Handover(model, value_given(call, "X", at=1), value_given(call, "y", at=2))

    def _imported(self, name: str, at: Statement) -> str:
        if name not in self._imports:
            path = f"{'imblearn' if self.chain.resampler else 'sklearn'}.pipeline.{name}"
            first = min(at, self.case.statement, key=lambda each: each.index)
            self._imports[name] = imported(self.case.program, self.draft, first, path)
        return self._imports[name]

    def _pass_unprepared(
        self, statement: Statement, rows: cst.BaseExpression | None, labels: cst.BaseExpression | None
    ) -> None:
        require(name_of(rows) == self.chain.result, "the prepared rows go to the folds in several forms")
        self.handed[present(rows)] = statement
        self.handled.add(present(rows))
        if self.raw:
            self.draft.replace(statement, present(rows), self.raw)
        if spellings := self.chain.labels:
            require(
                labels and statement.text(labels) == spellings[1],
                "the step and the model learn from different labels",
            )
            self.draft.replace(statement, present(labels), spellings[0])
            self.handled.add(present(labels))
        mentions = (name for name in statement.variables if name.value in self.chain.prepared)
        require(not self.chain.resampler or all(name in self.handled for name in mentions), _ODD_CALL)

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
        name = self.draft.fresh_name("pipeline", f"{search}_pipeline", meaning=statement.index)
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
            require(later_uses(self.case.program, grid.value, statement) == [search], _SEARCH_IN_USE)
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
        require(all(name in accepted for name in statement.variables if name.value == search), _SEARCH_IN_USE)

    def _pass_raw_rows(self, statement: Statement, call: cst.Call) -> None:
        rows = present(value_given(call, "X", at=0))
        tools = [step for step in self.chain.steps if step.fit and not step.new_labels]
        if not tools:  # a resampler does nothing to rows that are predicted
            return
        tool = tools[0].tool
        require(len(tools) == 1 and tool, _SEARCH_IN_USE)
        origin, value = statement, rows
        if isinstance(rows, cst.Name):
            origin = definition(self.case.program, rows.value, statement)
            value = present(origin.assignment)[1]
        applied = present(method_call(value, "transform"), _SEARCH_IN_USE)
        require(name_of(applied.receiver) == tool and origin.index > tools[0].statement.index, _SEARCH_IN_USE)
        raw = expect(value_given(applied.call, at=0), cst.Name)
        between = self.case.program.between(origin, statement)
        require(not any(changes(each, raw.value) for each in between))
        self.draft.replace(statement, rows, raw.value)
        self.handled.update([rows, applied.receiver])
        if origin is not statement:
            self.applied[origin] = expect(rows, cst.Name).value

    def finish(self) -> str:
        """The steps stay where other code reads their results, and the unprepared rows then need a name."""
        chain, first = self.chain, self.chain.steps[0]
        raw = first.statement.text(chain.start)
        if self._are_steps_needed():
            in_use = "other code uses the prepared rows, or a model that expects them"
            require(not (chain.resampler and self.predicts_each_row) and not self.fits_the_steps, in_use)
            require(not chain.labels or chain.labels[0] not in chain.prepared, in_use)
            if raw in chain.prepared or not isinstance(chain.start, cst.Name):
                require(all(called_name(it) == "drop" for it in calls_in(chain.start)), in_use)
                raw = self._name_the_input(raw)
        else:
            for statement in (*self.applied, *chain.statements):
                self.draft.delete(statement)
            raw = raw if isinstance(chain.start, cst.Name) else self._name_the_input(raw)
        for rows, statement in self.handed.items():
            self.draft.replace(statement, rows, raw)
        names = " and ".join(f"`{stage.code.partition('(')[0]}`" for stage in self.stages)
        return f"Put {names} in a Pipeline with the model"

    def _name_the_input(self, text: str) -> str:
        first = self.chain.steps[0].statement
        stem = text if text.isidentifier() else "X" if says_prepared(self.chain.result) else self.chain.result
        name = self.draft.fresh_name(f"{stem}_raw", meaning=first.index)
        self.draft.insert_before(first, [f"{name} = {text}"])
        return name

    def _are_steps_needed(self) -> bool:
        steps = self.chain.steps
        stored = [(step.statement, name) for step in steps for name in (*step.stored, step.tool) if name]
        return any(
            not use.tree
            or any(
                it not in self.handled for it in use.variables if it.value == name and it not in use.targets
            )
            for origin, name in (*stored, *self.applied.items())
            for use in later_uses(self.case.program, name, origin)
            if use not in self.chain.statements
        )


def _is_bare(step: Step) -> bool:
    """Whether the statement is one call of the estimator on the rows, at most within a new data frame."""
    value = step.statement.value
    if isinstance(value, cst.Call) and called_name(value) == "DataFrame":
        value = value.args[0].value
    found = method_call(value, "transform", "fit", "fit_transform", *KNOWN.resampling_methods)
    calls = [found] if found else []
    calls += [step.fit] if step.fit else []
    is_direct = all(value_given(each.call, "X", at=0) in step.data for each in calls)
    return bool(found) and is_direct


def _stage(step: Step) -> _Stage:
    receiver = present(step.fit).receiver
    label = name_of(receiver) or variable_for(present(called_name(expect(receiver, cst.Call))))[0]
    require("__" not in label)
    return _Stage(label, step.statement.text(receiver))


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
