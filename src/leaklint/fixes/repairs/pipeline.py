"""Puts steps in a Pipeline with the model, so that each fold of a cross-validation fits its own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.editing.library_names import imported
from leaklint.fixes.editing.naming import class_for_function, says_prepared, variable_for
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of, text_of, value_given
from leaklint.fixes.reading.scoring_helper import Handover, read_helper_call
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes, definition, later_uses, owner
from leaklint.fixes.refusal import expect, present, require
from leaklint.fixes.repairs import relearn
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import OTHER_CODE, USED_ELSEWHERE, Chain, Step, first_chain, taken_at
from leaklint.fixes.slicing.training_rows import still_leaks
from leaklint.sources.mentions import words_in

_NEEDS_NAMES = "the model may need the columns' names, which a Pipeline would not pass on"
_ODD_CALL = "the cross-validation takes arguments that a Pipeline would not pass on"
_SEARCH_IN_USE = "later code uses the search, or its grid, in a way that a Pipeline would break"


class _Stage(NamedTuple):
    label: str
    code: str


def repair(case: Case) -> str:
    """The steps stay for whatever else needs them, and there learn from the training rows."""
    require(
        case.setting.splits_elsewhere and any(it.is_fold or _is_in_helper(case, it) for it in case.splits)
    )
    folds = [it for it in case.affected if it.is_fold or _is_in_helper(case, it)]
    handovers = sorted({_handover_of(case, it) for it in folds}, key=lambda sites: sites[0].time)
    site, taker = present(next(iter(handovers), None))
    given = [it.value for it in case.program.call_at(site)[1].args if case.shape(name_of(it.value), site)]
    chain = first_chain(case, given, case.program.at(taker), site)
    builder = PipelineBuilder(case, chain)
    for at, before in dict.fromkeys(
        (case.program.call_at(one), case.program.at(other)) for one, other in handovers
    ):
        builder.hand_pipeline_to(*at, before)
    message, others = builder.finish(), [it for it in case.affected if it not in folds]
    if case.leak.code != "LK201" and any(still_leaks(case, case.learning.rows, it) for it in others):
        require(builder.keeps_steps, USED_ELSEWHERE)
        relearn.repair(case.only(others))
    return message


def _is_in_helper(case: Case, evaluation: Evaluation) -> bool:
    return taken_at(case, evaluation).node in (it.node for it in evaluation.fit.site.context.calls)


def _handover_of(case: Case, evaluation: Evaluation) -> tuple[Site, Site]:
    """The call that takes the model and the rows, and the call in the step's own scope that leads to it."""
    taker, inner = taken_at(case, evaluation), evaluation.fit.site
    if (
        taker is not inner
        and isinstance(inner.node, cst.Call)
        and called_name(inner.node) in KNOWN.takes_pipeline
    ):
        rows = name_of(value_given(inner.node, "X", at=1))
        if rows and not owner(case.program, case.program.at(inner), rows) and not case.statement.scope:
            return inner, taker
    return taker, taker


class PipelineBuilder:
    def __init__(self, case: Case, chain: Chain, raw: str | None = None) -> None:
        """With the name of the `raw` rows, it is for the caller to remove the steps."""
        self.case, self.draft, self.chain = case, case.draft, chain
        require(all(map(_is_bare, chain.steps)), "code around the steps cannot go into a Pipeline")
        self.loses_names = any(
            it.made or it.columns or "DataFrame" in it.statement.words for it in chain.steps
        )
        self.loses_names |= any(it.applies and "transform" not in it.statement.words for it in chain.steps)
        needs_names = case.program.with_any(KNOWN.picks_own_columns | KNOWN.names_columns)
        require(not (self.loses_names and needs_names), _NEEDS_NAMES)
        kinds = {step.entry.does for step in chain.steps if step.entry}
        require(not {"resampler", "pipeline"} <= kinds, "imbalanced-learn refuses a Pipeline as a step")
        self.raw = raw
        self.handed: dict[cst.CSTNode, Statement] = {}
        """Where the prepared rows are handed over."""
        self.handled: set[cst.CSTNode] = set()
        """The names of prepared variables that the edits have dealt with."""
        self.predicts_each_row = self.keeps_steps = False
        self.fits_the_steps = False
        """A search or a helper leaves a model that expects the rows as its own Pipeline prepares them."""
        self.applied: dict[Statement, str] = {}
        """The statements that prepare other rows for a search, with the variables that they store."""
        self._imports: dict[str, str] = {}
        self.stages = self._stages()

    def _stages(self) -> list[_Stage]:
        steps = [step for step in self.chain.steps if step.fit or step.made or step.function]
        stages = list(map(self._stage, steps))
        if not (columns := self.chain.columns):
            require(len({it.label for it in stages}) == len(stages), "one transformer is fitted twice")
            return stages
        require(all(it.columns for it in steps) and len(set(columns)) == len(columns), OTHER_CODE)
        parts = [
            f"({stage.code}, {nodes.spelled(list(step.columns))})"
            for stage, step in zip(stages, steps, strict=True)
        ]
        made = self._imported("sklearn.compose.make_column_transformer")
        last = steps[-1].statement
        name = self.draft.fresh_name("preprocessing", "prepare_columns", meaning=last.index)
        arguments = [f"    {it}," for it in (*parts, 'remainder="passthrough"')]
        self.draft.insert_before(last, [f"{name} = {made}(", *arguments, ")"])
        return [_Stage(name, name)]

    def _stage(self, step: Step) -> _Stage:
        if step.fit:
            receiver = step.fit.receiver
            label = name_of(receiver) or variable_for(present(called_name(expect(receiver, cst.Call))))[0]
            require("__" not in label)
            return _Stage(label, step.statement.text(receiver))
        if step.function:
            made = class_for_function(self.case.program, self.draft, step.statement, step.function)
            arguments = ")"
        else:
            path, _, arguments = present(step.made).partition("(")
            made = self._imported(path)
        require(step.columns or self.case.is_wide(name_of(self.chain.start)), OTHER_CODE)
        return _Stage(variable_for(made)[0], f"{made}({arguments}")

    def hand_pipeline_to(self, statement: Statement, call: cst.Call, taker: Statement) -> None:
        """The `taker` is the statement itself, or the one that calls its function."""
        require(not nodes.unpacks(call), _ODD_CALL)
        self.chain.require_unchanged_until(self.case, taker)
        names = {word for stage in self.stages for word in words_in(stage.code)} | self.chain.prepared
        require(
            taker is statement or not any(owner(self.case.program, statement, it) for it in names), _ODD_CALL
        )
        if fit := method_call(call, "fit"):
            require(len(call.args) <= 2, _ODD_CALL)
            self._pass_unprepared(statement, value_given(call, "X", at=0), value_given(call, "y", at=1))
            self._wrap_search(statement, fit)
            return
        model, rows, labels = self._handover(call)
        self._require_plain_model(statement, call)
        self._pass_unprepared(statement, rows, labels)
        parts = ", ".join([*(stage.code for stage in self.stages), statement.text(model)])
        self.draft.replace(statement, model, f"{self._imported('make_pipeline', statement)}({parts})")

    def _require_plain_model(self, statement: Statement, call: cst.Call) -> None:
        """The user's own code may look inside the model that it is given, or pick columns by name."""
        scoring, program = value_given(call, "scoring"), self.case.program
        is_own = isinstance(scoring, cst.Lambda) or name_of(scoring) in program.defined
        require(not is_own, "a scoring function of the file's own may not expect a Pipeline")
        has_own_model = any(
            it.keyword == "def" and it.code.startswith("def fit(") for it in program.with_word("fit")
        )
        require(not (self.loses_names and has_own_model), _NEEDS_NAMES)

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

    def _imported(self, name: str, at: Statement | None = None) -> str:
        """A name without its module is that of a kind of Pipeline."""
        if name not in self._imports:
            path = (
                name
                if "." in name
                else f"{'imblearn' if self.chain.resampler else 'sklearn'}.pipeline.{name}"
            )
            first = min(at or self.case.statement, self.case.statement, key=lambda each: each.index)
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
            labels = labels and nodes.without_conversions(labels)
            require(
                labels and statement.text(labels) == spellings[1],
                "the step and the model learn from different labels",
            )
            self.draft.replace(statement, present(labels), spellings[0])
            self.handled.add(present(labels))
        mentions = (name for name in statement.variables if name.value in self.chain.prepared)
        require(not self.chain.resampler or all(name in self.handled for name in mentions), _ODD_CALL)

    def _wrap_search(self, fitted_at: Statement, fit: MethodCall) -> None:
        program, named = self.case.program, name_of(fit.receiver)
        statement = definition(program, named, fitted_at) if named else fitted_at
        call = expect(present(statement.assignment)[1] if named else fit.receiver, cst.Call)
        # `fit` returns the search, which may get a second name.
        names = {it.value: fitted_at for it in fitted_at.targets} | ({named: statement} if named else {})
        require(not nodes.unpacks(call) and fitted_at.value is fit.call and names, _SEARCH_IN_USE)
        self._require_plain_model(statement, call)
        for name in {
            name for step in self.chain.steps if step.fit for name in nodes.names_in(step.fit.receiver)
        }:
            bindings = (each for each in program.with_word(name) if each.binds(name))
            require(not any(statement.index < each.index < fitted_at.index for each in bindings))
        model = present(value_given(call, "estimator", at=0))
        quote = self._prefix_parameters(statement, present(value_given(call, *KNOWN.grid_parameters, at=1)))
        stages = [*self.stages, _Stage("model", statement.text(model))]
        require(all(stage.label != "model" for stage in self.stages))
        listed = ", ".join(f"({quote}{stage.label}{quote}, {stage.code})" for stage in stages)
        name = self.draft.fresh_name("pipeline", f"{next(iter(names))}_pipeline", meaning=statement.index)
        self.draft.insert_before(statement, [f"{name} = {self._imported('Pipeline', statement)}([{listed}])"])
        self.draft.replace(statement, model, name)
        self.fits_the_steps = True
        for search, origin in names.items():
            for use in later_uses(program, search, origin):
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
            elif isinstance(node, cst.Attribute) and node.attr.value == "cv_results_":
                later = self.case.program.statements[statement.index :]
                require(not any(re.search(KNOWN.reads_parameters, it.code) for it in later), _SEARCH_IN_USE)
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
        selections = [step for step in chain.steps if step.selection]
        self._require_plain_selections(selections)
        self.keeps_steps = self._are_steps_needed() or bool(selections and not chain.columns)
        if self.keeps_steps:
            in_use = "other code uses the prepared rows, or a model that expects them"
            require(not (chain.resampler and self.predicts_each_row) and not self.fits_the_steps, in_use)
            require(not chain.labels or chain.labels[0] not in chain.prepared, in_use)
            if chain.columns:
                raw = self._named_before(first, f"{first.target}.copy()", present(first.target))
            elif raw in chain.prepared or not isinstance(chain.start, cst.Name):
                require(all(called_name(it) == "drop" for it in nodes.calls_in(chain.start)), in_use)
                raw = self._name_the_input(raw)
            for step in selections:
                statement, selection = step.statement, present(step.selection)
                cut = nodes.row_slice(selection) if not chain.columns else None
                text = (
                    f"{raw}[{statement.text(cut)}]"
                    if cut
                    else statement.text(selection, {present(step.source): raw})
                )
                raw = self._named_before(step, text, present(step.target))
        else:
            for statement in (*self.applied, *(it.statement for it in chain.steps if not it.selection)):
                self.draft.delete(statement)
            raw = (
                chain.result
                if selections
                else raw
                if isinstance(chain.start, cst.Name)
                else self._name_the_input(raw)
            )
        for rows, statement in self.handed.items():
            self.draft.replace(statement, rows, raw)
        names = " and ".join(f"`{stage.code.partition('(')[0]}`" for stage in self.stages)
        return f"Put {names} in a Pipeline with the model"

    def _require_plain_selections(self, selections: list[Step]) -> None:
        """The raw rows must allow what is done to the prepared ones, and keep the columns that are named."""
        chain, case = self.chain, self.case
        require(chain.steps[len(chain.steps) - len(selections) :] == selections, OTHER_CODE)
        require(not (selections and chain.labels), OTHER_CODE)
        for step in selections:
            selection = present(step.selection)
            if nodes.row_slice(selection):
                continue
            gone = nodes.dropped_columns(selection) if isinstance(selection, cst.Call) else None
            key = gone or nodes.column_key(expect(selection, cst.Subscript))
            run = present(present(case.trace.next_binding(present(step.target), case.leak.site)).execution)
            require(case.program.at(run.site) is step.statement, OTHER_CODE)
            named = present(case.history.names(key, run), OTHER_CODE)
            is_kept = set(named).isdisjoint(chain.columns) if gone else set(named) >= set(chain.columns)
            require(chain.columns and is_kept and (gone or not text_of(key)), OTHER_CODE)

    def _name_the_input(self, text: str) -> str:
        stem = text if text.isidentifier() else "X" if says_prepared(self.chain.result) else self.chain.result
        return self._named_before(self.chain.steps[0], text, stem)

    def _named_before(self, step: Step, text: str, stem: str) -> str:
        name = self.draft.fresh_name(f"{stem}_raw", meaning=step.statement.index)
        self.draft.insert_before(step.statement, [f"{name} = {text}"])
        return name

    def _are_steps_needed(self) -> bool:
        steps = self.chain.steps
        stored = [(step.statement, name) for step in steps for name in (*step.stored, step.tool) if name]
        handled = self.handled.union(step.source for step in steps if step.selection)
        plain = [step.statement for step in steps if not step.selection]

        def is_needed(use: Statement, name: cst.Name) -> bool:
            picked = nodes.columns_picked(use.parents.get(name)) if self.chain.columns else None
            is_method = method_call(use.parents.get(use.parents[name]))
            is_other_column = picked and not is_method and set(picked).isdisjoint(self.chain.columns)
            return not (name in handled or name in use.targets or is_other_column)

        return any(
            not use.tree or any(is_needed(use, it) for it in use.variables if it.value == name)
            for origin, name in (*stored, *self.applied.items())
            for use in later_uses(self.case.program, name, origin)
            if use not in plain
        )


def _is_bare(step: Step) -> bool:
    """Whether the statement is one call of the estimator on the rows, at most within a new data frame."""
    value = step.statement.value
    if step.made or step.columns or step.selection or isinstance(value, cst.Subscript):
        return True
    if isinstance(value, cst.Call) and called_name(value) == "DataFrame":
        value = value.args[0].value
    if step.function:
        return value is step.function and value.args[0].value in step.data
    found = method_call(value, "transform", "fit", "fit_transform", *KNOWN.resampling_methods)
    calls = [found] if found else []
    calls += [step.fit] if step.fit else []
    is_direct = all(value_given(each.call, "X", at=0) in step.data for each in calls)
    return bool(found) and is_direct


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
