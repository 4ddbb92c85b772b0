"""Gives a search a Pipeline. Its parameters then have new names, and it prepares its own input."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of, text_of, value_given
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes, definition, later_uses
from leaklint.fixes.refusal import expect, present, require
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.chain import Chain

_IN_USE = "later code uses the search, or its grid, in a way that a Pipeline would break"


class SearchRewriter:
    def __init__(self, case: Case, chain: Chain, fitted_at: Statement, fit: MethodCall) -> None:
        self.case, self.chain, self.fitted_at = case, chain, fitted_at
        named = name_of(fit.receiver)
        self.statement = definition(case.program, named, fitted_at) if named else fitted_at
        self.call = expect(self.statement.value if named else fit.receiver, cst.Call, _IN_USE)
        # `fit` returns the search, which may get a second name.
        self._names = {it.value: fitted_at for it in fitted_at.targets} | (
            {named: self.statement} if named else {}
        )
        require(not nodes.unpacks(self.call) and fitted_at.value is fit.call and self._names, _IN_USE)
        self.handled: set[cst.CSTNode] = set()
        """The names of prepared rows and of their transformer that the edits have dealt with."""
        self.applied: dict[Statement, str] = {}
        """The statements that prepare other rows for the search, with the variables that they store."""
        self._parameters: list[str] = []

    def wrap(self, pipeline: str, stages: dict[str, str]) -> None:
        """`pipeline` is how to spell the class, and `stages` has the code for each label."""
        case, statement = self.case, self.statement
        between = case.program.between(statement, self.fitted_at)
        tools = {name for it in self.chain.steps if it.fit for name in nodes.names_in(it.fit.receiver)}
        require(
            "model" not in stages and not any(it.binds(name) for it in between for name in tools), _IN_USE
        )
        model = present(value_given(self.call, "estimator", at=0), _IN_USE)
        quote = self._prefix_parameters(
            present(value_given(self.call, *KNOWN.grid_parameters, at=1), _IN_USE)
        )
        steps = {**stages, "model": statement.text(model)}
        listed = ", ".join(f"({quote}{label}{quote}, {code})" for label, code in steps.items())
        name = case.draft.fresh_name(
            "pipeline", f"{next(iter(self._names))}_pipeline", meaning=statement.index
        )
        case.draft.insert_before(statement, [f"{name} = {pipeline}([{listed}])"])
        case.draft.replace(statement, model, name)
        for search, origin in self._names.items():
            for use in later_uses(case.program, search, origin):
                if use is not self.fitted_at:
                    self._adapt_use(use, search)

    def _prefix_parameters(self, grid: cst.BaseExpression) -> str:
        """Returns the quote that the user writes."""
        statement, quote, program = self.statement, '"', self.case.program
        if isinstance(grid, cst.Name):
            statement = definition(program, grid.value, statement)
            require(later_uses(program, grid.value, statement) == [self.statement], _IN_USE)
            grid = present(statement.assignment, _IN_USE)[1]
        for table in nodes.elements_of(grid):
            if isinstance(table, cst.Call) and name_of(table.func) == "dict":
                for keyword in (present(each.keyword, _IN_USE) for each in table.args):
                    self._parameters.append(keyword.value)
                    self.case.draft.replace(statement, keyword, f"model__{keyword.value}")
                continue
            for entry in expect(table, cst.Dict, _IN_USE).elements:
                key = expect(getattr(entry, "key", None), cst.SimpleString, _IN_USE)
                quote, parameter = key.quote[0], present(text_of(key))
                self._parameters.append(parameter)
                self.case.draft.replace(statement, key, f"{quote}model__{parameter}{quote}")
        return quote

    def _adapt_use(self, statement: Statement, search: str) -> None:
        accepted: set[cst.CSTNode | None] = set()
        shown = set(_shown(statement))
        for node in statement.nodes:
            called = method_call(node, *KNOWN.search_methods)
            if called and statement.text(called.receiver) in (search, f"{search}.best_estimator_"):
                self._pass_raw_rows(statement, called.call)
                accepted.add(nodes.root_of(called.receiver))
            elif isinstance(node, cst.Attribute):
                is_shown = node.attr.value in KNOWN.search_descriptions and node in shown
                is_table = node.attr.value == "cv_results_" and not self._reads_parameters(statement)
                if is_shown or is_table or node.attr.value in KNOWN.search_scores:
                    accepted.add(node.value)
        require(all(name in accepted for name in statement.variables if name.value == search), _IN_USE)

    def _reads_parameters(self, start: Statement) -> bool:
        pattern = "|".join(
            [KNOWN.reads_parameters, *(f"""["']{re.escape(it)}["']""" for it in self._parameters)]
        )
        return any(re.search(pattern, it.code) for it in self.case.program.statements[start.index :])

    def _pass_raw_rows(self, statement: Statement, call: cst.Call) -> None:
        rows = present(value_given(call, "X", at=0), _IN_USE)
        steps = [step for step in self.chain.steps if step.learns and not step.new_labels]
        if not steps:  # a resampler does nothing to rows that are predicted
            return
        origin, value = statement, rows
        if isinstance(rows, cst.Name):
            origin = definition(self.case.program, rows.value, statement)
            value = present(origin.assignment, _IN_USE)[1]
        applied, tool = present(method_call(value, "transform"), _IN_USE), steps[0].tool
        require(len(steps) == 1 and tool and name_of(applied.receiver) == tool, _IN_USE)
        require(origin.index > steps[0].statement.index and not steps[0].columns, _IN_USE)
        raw = expect(value_given(applied.call, at=0), cst.Name, _IN_USE).value
        require(not any(changes(it, raw) for it in self.case.program.between(origin, statement)), _IN_USE)
        self.case.draft.replace(statement, rows, raw)
        self.handled.update([rows, applied.receiver])
        if origin is not statement:
            self.applied[origin] = expect(rows, cst.Name).value


def _shown(statement: Statement) -> Iterator[cst.BaseExpression]:
    """The expressions that the statement only displays."""
    if isinstance(statement.node, cst.Expr):
        yield statement.node.value
    for node in statement.nodes:
        if isinstance(node, cst.Call) and called_name(node) in ("print", "display", "format"):
            yield from (item for each in node.args if not each.star for item in nodes.elements_of(each.value))
        elif isinstance(node, cst.FormattedStringExpression):
            yield node.expression
