"""Reads one statement as a step that could be repeated for each side of a split, or for each fold."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import libcst as cst

from leaklint.catalog import Entry
from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.sites import Site
from leaklint.fixes.editing.library_names import is_imported
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of, value_given
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.slicing.applicability import applicable
from leaklint.fixes.slicing.case import Case

OTHER_CODE = "other code works on the rows between this step and the split"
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


def _selects(node: cst.BaseExpression) -> bool:
    """Whether it is a slice of rows, columns by name, or all but some columns."""
    if dropping := method_call(node, "drop"):
        return bool(name_of(dropping.receiver) and nodes.dropped_columns(dropping.call))
    return bool(nodes.row_slice(node)) or (isinstance(node, cst.Subscript) and nodes.is_plain_pick(node))


class StepReader:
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
        statistics = list(
            filter(None, (method_call(call, *KNOWN.summaries) for call in nodes.calls_in(value)))
        )
        data = next((it.receiver for it in statistics if nodes.is_plain_pick(it.receiver)), None)
        # Without an axis, an array gives one value for all its columns.
        is_by_column = self.case.is_pandas(name_of(nodes.root_of(data))) or all(
            it.call.args for it in statistics
        )
        if data and is_by_column:
            pattern = rf"(?<![\w.]){re.escape(statement.text(data))}(?!\w)"
            formula = "".join(re.sub(pattern, "T", statement.text(value)).split())
            self.step.made = KNOWN.class_of_formula.get(_OPTIONS.sub("", formula))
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
