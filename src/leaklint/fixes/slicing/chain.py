"""Slices backwards from a split to the reported step, where all on the way can be repeated for each side."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import libcst as cst

from leaklint.catalog import Entry
from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.engine.evaluations import Evaluation
from leaklint.fixes.editing.library_names import is_imported
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of, value_given
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes_between, definition, later_uses
from leaklint.fixes.refusal import NoFixError, expect, present, require, the_only
from leaklint.fixes.slicing.applicability import applicable, require_room_for_change
from leaklint.fixes.slicing.case import Case

OTHER_CODE = "other code works on the rows between this step and the split"
USED_ELSEWHERE = "other code uses the prepared rows too"
_MOST_STEPS = 12
_OPTIONS = re.compile(r"axis=0|value=|,inplace=True")


@dataclass(eq=False)
class Step:
    statement: Statement
    target: str | None = None
    """The variable that it stores rows in. A step that only learns has none."""
    data: list[cst.CSTNode] = field(default_factory=list)
    """The nodes that stand for the rows, in the target too."""
    source: cst.BaseExpression | None = None
    """What gives it the rows: a variable, or for the first step any expression."""
    fit: MethodCall | None = None
    entry: Entry | None = None
    labels: cst.BaseExpression | None = None
    new_labels: cst.Name | None = None
    """Where a resampler's labels go."""
    function: cst.Call | None = None
    """A call such as `scale(X)`, which fits and forgets."""
    renumbers: bool = False
    """It makes a data frame with a new index."""
    applies: str | None = None
    """The transformer that it uses, which an earlier step fitted."""
    made: str | None = None
    """For a formula such as `X.fillna(X.mean())`, the path and arguments of the transformer for it."""
    columns: tuple[str, ...] = ()
    """It changes only these, in place."""
    selection: cst.BaseExpression | None = None
    """It only takes some rows or columns, with this expression."""

    @property
    def learns(self) -> bool:
        return bool(self.fit or self.made or self.function)

    @property
    def stored(self) -> list[str]:
        return [name for name in (self.target, name_of(self.new_labels)) if name]

    @property
    def tool(self) -> str | None:
        """The variable that keeps what it learns."""
        is_named = not self.target and self.statement.assignment
        return name_of(present(self.statement.assignment)[0] if is_named else self.fit and self.fit.receiver)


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
        changing = changes_between(
            case.program, name, max(origin, case.statement, key=lambda it: it.index), at
        )
        require(len(changing) <= _MOST_STEPS, OTHER_CODE)
        at = changing[-1] if changing else origin if origin.index > case.statement.index else case.statement
        require(at.index >= case.statement.index and at.parent is case.statement.parent, OTHER_CODE)
        try:
            steps.insert(0, _ChainReader(case, at, site, name).step)
        except NoFixError as refusal:
            raise NoFixError(refusal.reason if at is case.statement else OTHER_CODE) from None
        require(steps[0].target == name and len(steps) <= _MOST_STEPS, OTHER_CODE)
        name = name_of(nodes.root_of(steps[0].source) if steps[0].columns else steps[0].source)
        if tool := steps[0].applies:
            fits = changes_between(case.program, tool, definition(case.program, tool, at), at)
            at = fits[-1] if fits else definition(case.program, tool, at)
            steps.insert(0, _ChainReader(case, at, site, tool).step)
            is_own_fit = not steps[0].target and at.parent is case.statement.parent
            require(is_own_fit and name and name == name_of(steps[0].source), OTHER_CODE)
    require(sum(bool(step.new_labels) for step in steps) <= 1, "the rows are resampled twice")
    return Chain(steps)


def _selects(node: cst.BaseExpression) -> bool:
    """Whether it is a slice of rows, columns by name, or all but some columns."""
    if dropping := method_call(node, "drop"):
        return bool(name_of(dropping.receiver) and nodes.dropped_columns(dropping.call))
    return bool(nodes.row_slice(node)) or (isinstance(node, cst.Subscript) and nodes.is_plain_pick(node))


class _ChainReader:
    """Reads a statement whose every row comes from the same row of one table."""

    def __init__(self, case: Case, statement: Statement, site: Site, name: str) -> None:
        self.case, self.site = case, site
        self.step = step = Step(statement)
        self.sources: list[cst.BaseExpression] = []
        step.selection = next(
            (it for to, it in statement.pairs if name_of(to) == name and _selects(it)), None
        )
        if step.selection:
            step.target, step.source = name, nodes.root_of(step.selection)
            return
        target, value = statement.assignment or (None, present(statement.value, OTHER_CODE))
        if filled := method_call(value, "fillna") if nodes.is_in_place(value) else None:
            target = filled.receiver
        if target and nodes.is_plain_pick(target) and not name_of(target):
            self._columns(target, value)
            return
        if fit := method_call(value, "fit"):
            self._fit(fit)
        elif resampling := method_call(value, *KNOWN.resampling_methods):
            pair = nodes.elements_of(expect(target, cst.Tuple, OTHER_CODE))
            require(len(pair) == 2, OTHER_CODE)
            target, step.new_labels = pair[0], expect(pair[1], cst.Name, OTHER_CODE)
            self._fit(resampling)
        elif not self._formula(value):
            self._rows(value)
        if not fit:
            step.target = present(name_of(target), OTHER_CODE)
            step.data.append(present(target))
        the_only(map(statement.text, self.sources), OTHER_CODE)
        step.source = self.sources[0]
        step.data += self.sources

    def _formula(self, value: cst.BaseExpression) -> bool:
        """Whether a transformer does the same."""
        statement = self.step.statement
        statistics = filter(None, (method_call(call, *KNOWN.summaries) for call in nodes.calls_in(value)))
        if data := next((it.receiver for it in statistics if nodes.is_plain_pick(it.receiver)), None):
            formula = re.sub(
                rf"(?<![\w.]){re.escape(statement.text(data))}(?!\w)", "T", statement.text(value)
            )
            self.step.made = KNOWN.class_of_formula.get(_OPTIONS.sub("", "".join(formula.split())))
            self.sources += [data] if self.step.made else []
        return bool(self.step.made)

    def _columns(self, target: cst.BaseExpression, value: cst.BaseExpression) -> None:
        """As in `df[names] = scaler.fit_transform(df[names])`."""
        step, case = self.step, self.case
        if not self._formula(value):
            self._fit(present(method_call(value, "fit_transform"), OTHER_CODE), is_input=True)
        [run, *others] = case.runs_changing(present(nodes.root_of(target)).value, step.statement)
        step.target, step.source = present(nodes.root_of(target)).value, self.sources[0]
        step.columns = present(case.history.columns(target, run), OTHER_CODE)
        is_same = (
            name_of(getattr(step.source, "value", None)) == step.target and not others and not step.labels
        )
        require(is_same and case.history.columns(step.source, run) == step.columns, OTHER_CODE)

    def _rows(self, node: cst.BaseExpression, *, is_input: bool = False) -> None:
        """The `input` of the reported fit may be any expression, since it is not repeated for each side."""
        called = method_call(node)
        name = called_name(node) if isinstance(node, cst.Call) else None
        if isinstance(node, cst.Name) or (is_input and not self.sources):
            self.sources.append(node)
        elif isinstance(node, cst.Attribute) and node.attr.value in KNOWN.row_wise_attributes:
            self._rows(node.value)
        elif called and name == "fit_transform":
            self._fit(called)
        elif called and name == "transform" and len(called.call.args) == 1:
            if fit := method_call(called.receiver, "fit"):
                self._fit(fit)
            else:
                self.step.applies = present(name_of(called.receiver), OTHER_CODE)
            self._rows(called.call.args[0].value)
        elif isinstance(node, cst.Subscript):
            self._chosen_columns(node)
        elif called and not self._is_library(called.receiver):
            require(name in KNOWN.row_wise_methods and not value_given(called.call, "method"), OTHER_CODE)
            require(all(self._is_constant(each.value) for each in called.call.args), OTHER_CODE)
            self._rows(called.receiver)
        else:
            self._function(expect(node, cst.Call, OTHER_CODE))

    def _chosen_columns(self, pick: cst.Subscript) -> None:
        """As in `X.loc[:, selector.support_]` or `X[X.columns[selector.get_support()]]`."""
        table, key = nodes.without_indexer(pick.value), nodes.column_key(pick)
        if (
            isinstance(key, cst.Subscript)
            and self.step.statement.text(key.value) == f"{name_of(table)}.columns"
        ):
            self.sources.append(present(nodes.root_of(key)))
            key = nodes.column_key(key)
        else:
            require(len(pick.slice) == 2 and nodes.takes_every_row(pick), OTHER_CODE)
        choice = expect(key.func if isinstance(key, cst.Call) else key, cst.Attribute, OTHER_CODE)
        require(choice.attr.value in KNOWN.gives_choice, OTHER_CODE)
        self.step.applies = present(name_of(choice.value), OTHER_CODE)
        self._rows(table)

    def _function(self, call: cst.Call) -> None:
        name, step = called_name(call), self.step
        require(
            nodes.positional(call) == list(call.args[:1]) != [] and name not in self.case.program.defined,
            OTHER_CODE,
        )
        self._rows(call.args[0].value, is_input=name in KNOWN.class_of_function and self._is_reported)
        if name in ("DataFrame", "Series"):
            step.renumbers = not value_given(call, "index")
            for each in call.args[1:]:
                self._labels_of_frame(name_of(each.keyword), each.value)
        elif name in KNOWN.class_of_function:
            require(len(call.args) == 1 and not step.function and not step.fit, OTHER_CODE)
            step.function = call
        else:
            require(name in KNOWN.row_wise_functions and len(call.args) == 1, OTHER_CODE)

    def _labels_of_frame(self, keyword: str | None, value: cst.BaseExpression) -> None:
        """The `index` must be that of the step's own rows. The `columns` may come from anywhere."""
        is_attribute = isinstance(value, cst.Attribute) and value.attr.value == keyword
        table = getattr(value, "value", None) if is_attribute else None
        if isinstance(table, cst.Name) and table.value == name_of(self.sources[0]):
            self.sources.append(table)
        else:
            require(keyword == "columns" and (is_attribute or name_of(value)), OTHER_CODE)

    def _fit(self, fit: MethodCall, *, is_input: bool = False) -> None:
        step, call = self.step, fit.call
        is_plain = len(call.args) == 1 + bool(value_given(call, "y", at=1)) and not nodes.unpacks(call)
        require(is_plain and not step.fit and not step.function, "the fit takes further arguments")
        step.entry = applicable(self.case, fit.receiver, self.site)
        require((step.entry.does == "resampler") == (fit.method.value in KNOWN.resampling_methods))
        step.fit, labels = fit, value_given(call, "y", at=1)
        step.labels = nodes.without_conversions(labels) if labels and not step.new_labels else labels
        is_input |= fit.method.value != "fit" and self._is_reported
        self._rows(present(value_given(call, "X", at=0)), is_input=is_input)

    @property
    def _is_reported(self) -> bool:
        return self.step.statement is self.case.statement

    def _is_library(self, node: cst.BaseExpression) -> bool:
        root = nodes.root_of(node)
        return not nodes.calls_in(node) and bool(
            root and is_imported(self.case.program, root.value, self.step.statement)
        )

    def _is_constant(self, node: cst.BaseExpression) -> bool:
        names = nodes.names_in(node) - {"True", "False", "None", "float", "int", "str"}
        return all(
            is_imported(self.case.program, name, self.step.statement) for name in names
        ) and not nodes.calls_in(node)
