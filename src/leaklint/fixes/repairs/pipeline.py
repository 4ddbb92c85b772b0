"""Puts steps in a Pipeline with the model, so that each fold of a cross-validation fits its own."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.editing.library_names import imported
from leaklint.fixes.editing.naming import class_for_function, says_prepared, variable_for
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, method_call, name_of, text_of, value_given
from leaklint.fixes.reading.scoring_helper import Handover, read_helper_call
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import later_uses, mentions_of, owner
from leaklint.fixes.refusal import expect, present, require
from leaklint.fixes.repairs import relearn
from leaklint.fixes.repairs.searches import SearchRewriter
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import USED_ELSEWHERE, Chain, first_chain, taken_at
from leaklint.fixes.slicing.steps import OTHER_CODE, Step
from leaklint.fixes.slicing.training_rows import still_leaks
from leaklint.sources.mentions import words_in

_NEEDS_NAMES = "the model may need the columns' names, which a Pipeline would not pass on"
_ODD_CALL = "the cross-validation takes arguments that a Pipeline would not pass on"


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
    takers = [(case.program.call_at(one), case.program.at(other)) for one, other in handovers]
    for at, before in dict.fromkeys(takers):
        if function := at[0].scope if at[0] is not before else None:
            callers = set(mentions_of(case.program, function.targets[0].value, before)) - {function}
            require(
                callers <= {it for _, it in takers},
                "the function that cross-validates is also called on other rows",
            )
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
        self.labels: dict[cst.CSTNode, Statement] = {}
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
        steps = [step for step in self.chain.steps if step.learns]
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
            search = SearchRewriter(self.case, self.chain, statement, fit)
            self._require_plain_model(search.call)
            search.wrap(self._imported("Pipeline", search.statement), dict(self.stages))
            self.handled |= search.handled
            self.applied |= search.applied
            self.fits_the_steps = True
            return
        model, rows, labels = self._handover(call)
        self._require_plain_model(call)
        self._pass_unprepared(statement, rows, labels)
        parts = ", ".join([*(stage.code for stage in self.stages), statement.text(model)])
        self.draft.replace(statement, model, f"{self._imported('make_pipeline', statement)}({parts})")

    def _require_plain_model(self, call: cst.Call) -> None:
        """The user's own code may look inside the model that it is given, or pick columns by name."""
        scoring, program = value_given(call, "scoring"), self.case.program
        is_own = isinstance(scoring, cst.Lambda) or name_of(scoring) in program.defined
        require(not is_own, "a scoring function of the file's own may not expect a Pipeline")
        has_own_model = "fit" in program.defined
        require(not (self.loses_names and has_own_model), _NEEDS_NAMES)

    def _handover(self, call: cst.Call) -> Handover:
        if called_name(call) in self.case.program.defined:
            self.fits_the_steps = True
            models = {each.fit.model for each in self.case.affected}
            paths = ([f"{package}.{it}" for package in KNOWN.model_packages] for it in models)
            require(
                all(any(self.case.setting.catalog.function(it, exact=True) for it in some) for some in paths)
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
            package = "imblearn" if self.chain.resampler else "sklearn"
            path = name if "." in name else f"{package}.pipeline.{name}"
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
            self.labels[present(labels)] = statement
            if self.raw:
                self.draft.replace(statement, present(labels), spellings[0])
            self.handled.add(present(labels))
        mentions = (name for name in statement.variables if name.value in self.chain.prepared)
        require(not self.chain.resampler or all(name in self.handled for name in mentions), _ODD_CALL)

    def finish(self) -> str:
        """The steps stay where other code reads their results, and the unprepared rows then need a name."""
        chain, first = self.chain, self.chain.steps[0]
        raw, labels = first.statement.text(chain.start), chain.labels[0] if chain.labels else ""
        selections = [step for step in chain.steps if step.selection]
        self._require_plain_selections(selections)
        # The whole table is sliced as it is prepared, and columns may be read through another name.
        has_alias = chain.columns and len(self.case.trace.names_of(self.case.value(first.target))) > 1
        self.keeps_steps = bool(self._are_steps_needed() or has_alias or (selections and not chain.columns))
        if self.keeps_steps:
            in_use = "other code uses the prepared rows, or a model that expects them"
            require(not (chain.resampler and self.predicts_each_row) and not self.fits_the_steps, in_use)
            if labels in chain.prepared:
                labels = self._named_before(first, labels, labels)
            if chain.columns:
                raw = self._named_before(first, f"{first.target}.copy()", present(first.target))
            elif raw in chain.prepared or not isinstance(chain.start, cst.Name):
                raw = self._name_the_input(raw)
                if any(called_name(it) != "drop" for it in nodes.calls_in(chain.start)):  # run them once
                    self.draft.replace(first.statement, chain.start, raw)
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
            if selections:
                raw = chain.result
            elif not isinstance(chain.start, cst.Name):
                raw = self._name_the_input(raw)
        for rows, statement in self.handed.items():
            self.draft.replace(statement, rows, raw)
        for node, statement in self.labels.items():
            self.draft.replace(statement, node, labels)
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
