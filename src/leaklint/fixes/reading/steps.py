"""Reads a statement as one step of preparing the data, which can be repeated for each side of a split."""

from __future__ import annotations

import builtins
import re
from dataclasses import dataclass, field

import libcst as cst

from leaklint.catalog import Entry
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Const, Map, Scalar, Seq, Unknown
from leaklint.engine.semantics.coercion import tables_in
from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.history import listed_in
from leaklint.fixes.reading.nodes import (
    MethodCall,
    called_name,
    children,
    column_key,
    column_picks,
    columns_picked,
    dropped_columns,
    first_access,
    is_in_place,
    method_call,
    name_of,
    root_of,
    unpacks,
    value_given,
    variables_in,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.statistics import Statistic, read_statistic
from leaklint.fixes.refusal import expect, present, require

RESAMPLING = ("fit_resample", "fit_sample")


@dataclass(eq=False)
class Step:
    statement: Statement
    source: str
    """The variable whose rows it reads."""
    target: str | None = None
    """The variable that it stores rows in. A step that only learns has none."""
    columns: list[str] | None = None
    """The columns that it is confined to, where it changes a table in place."""
    in_place: bool = False
    learned: set[str] = field(default_factory=set)
    """The variables that keep what it learns."""
    data: list[cst.CSTNode] = field(default_factory=list)
    """The nodes that stand for the rows, in the target too."""
    labels: cst.BaseExpression | None = None
    new_labels: cst.Name | None = None
    """Where a resampler's labels go."""
    fit: MethodCall | None = None
    function: cst.Call | None = None
    """A call such as `scale(X)`, which fits and forgets."""
    statistics: list[Statistic] = field(default_factory=list)
    changes_width: bool = False
    """The number of columns that it gives can depend on the rows that it learns from."""
    picks_columns: bool = False
    unindexed: cst.Call | None = None
    """A call that makes a data frame and numbers its rows anew."""
    head: cst.BaseExpression | None = None
    """The expression that gives the rows, where that is not a variable yet."""


def read_step(case: Case, statement: Statement, source: str | None, known: set[str], site: Site) -> Step:
    """`source` is the variable that it must read, if that is settled. `known` is what earlier steps learned.

    Variables are taken to hold what they do at `site`.
    """
    return _Reader(case, statement, source, known, site).read()


def _keeps_width(entry: Entry) -> bool:
    facts = entry.facts
    return entry.does == "transformer" and facts.columns == "kept" and facts.learns != "categories"


class _Reader:
    def __init__(
        self, case: Case, statement: Statement, source: str | None, known: set[str], site: Site
    ) -> None:
        self.case = case
        self.known = known
        self.site = site
        self.statement = statement
        self.step = Step(statement, source or "")

    def read(self) -> Step:
        step = self.step
        target, value = self.statement.assignment or (None, expect(self.statement.node, cst.Expr).value)
        step.source = step.source or self._find_source(target, value)
        if fit := method_call(value, "fit"):
            self._fit(fit)
            require(target is not None or isinstance(fit.receiver, cst.Name))
            step.learned.update([present(name_of(target))] if target else [])
        elif resampling := method_call(value, *RESAMPLING):
            rows, labels = (expect(it.value, cst.Name) for it in self._pair(target))
            self._fit(resampling)
            step.target, step.new_labels = rows.value, labels
            step.data.append(rows)
        elif target is None:
            require(is_in_place(value))
            self._rows(value)
            self._store(first_access(value) or present(root_of(value)), in_place=True)
        elif isinstance(target, cst.Name) and self._is_constant(value):
            require(step.statistics)
            step.learned.add(target.value)
        else:
            step.statistics.clear()
            self._rows(value)
            self._store(target, in_place=not isinstance(target, cst.Name))
        return step

    @staticmethod
    def _pair(target: cst.BaseExpression | None) -> list[cst.BaseElement]:
        elements = list(expect(target, cst.Tuple).elements)
        require(len(elements) == 2)
        return elements

    def _find_source(self, target: cst.BaseExpression | None, value: cst.BaseExpression) -> str:
        """The first step reads whatever its reported call does."""
        call = self.case.program.call_at(self._learning_site())[1]
        if statistic := read_statistic(call, self.case.tables):
            return statistic.table.value
        given = present(value_given(call, "X", at=0))
        stored = name_of(target.elements[0].value if isinstance(target, cst.Tuple) else target)
        if not isinstance(given, cst.Name) and stored and not method_call(value, "fit"):
            self.step.head = given
            return stored
        return present(root_of(given)).value

    def _learning_site(self) -> Site:
        return self.case.learning.site if self.case.leak.code == "LK103" else self.case.leak.site

    def _store(self, target: cst.BaseExpression, *, in_place: bool) -> None:
        step = self.step
        step.target, step.in_place = present(root_of(target)).value, in_place
        if not in_place:
            step.data.append(target)
            return
        require(not step.unindexed or isinstance(target, cst.Subscript))
        self._rows(target)
        subscripts = (node for node in self.statement.nodes if isinstance(node, cst.Subscript))
        picks: dict[cst.CSTNode, list[str]] = {
            it.value: listed_in(self.case, column_key(it)) for it in subscripts
        }
        picks |= column_picks(present(self.statement.tree))
        own = [picks.get(name) for name in self.statement.variables if name.value == step.source]
        if all(own):
            step.columns = sorted({column for columns in own for column in columns or ()})

    def _rows(self, node: cst.BaseExpression) -> None:
        """Accept an expression whose every row comes from the same row of the source."""
        if node is self.step.head or (not self.step.head and name_of(node) == self.step.source):
            self.step.data.append(node)
        elif isinstance(node, cst.Attribute):
            require(node.attr.value in KNOWN.row_wise_attributes or columns_picked(node))
            self._rows(node.value)
        elif isinstance(node, cst.Subscript):
            self._columns_of(node)
        elif isinstance(node, cst.BinaryOperation):
            require(not isinstance(node.operator, cst.MatrixMultiply))
            varying = [side for side in (node.left, node.right) if not self._is_constant(side)]
            require(varying)
            for side in varying:
                self._rows(side)
        else:
            self._call(expect(node, cst.Call))

    def _columns_of(self, node: cst.Subscript) -> None:
        table, first = node.value, node.slice[0].slice
        if len(node.slice) == 2:
            require(isinstance(first, cst.Slice) and not (first.lower or first.upper or first.step))
            is_indexer = isinstance(table, cst.Attribute) and table.attr.value in ("loc", "iloc")
            table = table.value if isinstance(table, cst.Attribute) and is_indexer else table
        else:
            key = column_key(node)
            is_names = isinstance(key, cst.Name) and self._holds_names(key.value)
            require(len(node.slice) == 1 and (columns_picked(node) or is_names))
        require(self._is_constant(node.slice[-1].slice))
        self.step.picks_columns = True
        self._rows(table)

    def _holds_names(self, name: str) -> bool:
        value = self.case.value(name, self.site)
        return isinstance(value, Seq) or (isinstance(value, Const) and isinstance(value.value, str))

    def _call(self, call: cst.Call) -> None:
        require(not unpacks(call))
        name, called = called_name(call), method_call(call)
        is_function = not called or self._is_module(called.receiver)
        if is_function:
            require(call.args and not call.args[0].keyword and name not in self.case.program.defined)
            self._function(call)
        elif called and name == "fit_transform":
            self._fit(called)
        elif called and name == "transform":
            self._transform(called)
        elif called:
            require(name in KNOWN.row_wise_methods or (name == "drop" and dropped_columns(call)))
            require(
                all(self._is_constant(each.value) for each in call.args) and not value_given(call, "method")
            )
            if name == "reshape":
                require(
                    re.findall(r"[-\w]+", self.statement.text(call).rpartition("reshape")[2]) == ["-1", "1"]
                )
            self.step.picks_columns |= name == "drop"
            self._rows(called.receiver)

    def _function(self, call: cst.Call) -> None:
        name, step = called_name(call), self.step
        require(all(self._is_constant(each.value) for each in call.args[1:]))
        if name in KNOWN.class_of_function:
            require(len(call.args) == 1 and not step.function and not step.fit)
            step.function = call
        elif name == "DataFrame":
            require(not step.unindexed and all(each.keyword for each in call.args[1:]))
            step.unindexed = None if value_given(call, "index") else call
        else:
            require(name in KNOWN.row_wise_functions)
        self._rows(call.args[0].value)

    def _transform(self, called: MethodCall) -> None:
        require(len(called.call.args) == 1)
        if fit := method_call(called.receiver, "fit"):
            self._fit(fit)
        else:
            require(name_of(called.receiver) in self.known)
        self._rows(called.call.args[0].value)

    def _fit(self, fit: MethodCall) -> None:
        step, call = self.step, fit.call
        require(not step.fit and not step.function and 1 <= len(call.args) <= 2)
        require([name_of(each.keyword) for each in call.args[1:]] in ([], [None], ["y"]))
        entry = self.case.estimator(fit.receiver, self.site)
        require((entry.does == "resampler") == (fit.method.value in RESAMPLING))
        step.changes_width = entry.does != "resampler" and not _keeps_width(entry)
        if isinstance(fit.receiver, cst.Call):
            require(not {name.value for name in variables_in(fit.receiver)} & self.case.tables)
        else:
            step.learned.add(present(name_of(fit.receiver)))
        step.fit, step.labels = fit, value_given(call, "y", at=1)
        self._rows(present(value_given(call, "X", at=0)))

    def _is_constant(self, node: cst.CSTNode) -> bool:
        """Whether it is the same for every row. A statistic of the source is, and is noted."""
        step = self.step
        statistic = read_statistic(node, self.case.tables)
        if statistic and statistic.table.value == step.source:
            if statistic.call not in (each.call for each in step.statistics):
                step.statistics.append(statistic)
            return True
        if isinstance(node, cst.Attribute) and isinstance(node.value, cst.Name):
            is_source = node.value.value == step.source and not step.head
            if node.attr.value == "columns" or (node.attr.value == "index" and is_source):
                step.data += [node.value] if is_source else []
                return True
        if isinstance(node, cst.Name):
            return node.value != step.source and self._has_no_rows(node.value)
        is_opaque = isinstance(node, cst.Lambda | cst.BaseComp) or (
            isinstance(node, cst.Call) and called_name(node) in self.case.program.defined
        )
        return not is_opaque and all(map(self._is_constant, children(node)))

    def _has_no_rows(self, name: str) -> bool:
        value = self.case.value(name, self.site)
        if name in self.known or value is None:
            return name in self.known or hasattr(builtins, name) or self._is_module(cst.Name(name))
        is_plain = isinstance(value, Const | Scalar | Seq | Map) and not isinstance(value, Unknown)
        return is_plain and not tables_in(value)

    def _is_module(self, node: cst.BaseExpression) -> bool:
        while isinstance(node, cst.Attribute):
            node = node.value
        name = name_of(node)
        if name is None or next(self.case.bindings(name, self.site), None):
            return False
        imports = (each for each in self.case.program.with_word(name) if each.keyword in ("import", "from"))
        return any(each.binds(name) for each in imports)
