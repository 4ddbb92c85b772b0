"""The steps that lead from a reported statement to the place where the rows are split."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import libcst as cst

from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Map, Seq
from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import (
    called_name,
    column_key,
    column_picks,
    columns_picked,
    dropped_columns,
    method_call,
    name_of,
    root_of,
    texts_of,
    walk,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.steps import Step, read_step
from leaklint.fixes.reading.uses import changes, is_parameter, mentions_of
from leaklint.fixes.refusal import expect, present, require


@dataclass
class Chain:
    start: str
    """The variable that holds the rows before the first step."""
    current: str
    """The variable that holds them after the last."""
    steps: list[Step] = field(default_factory=list)
    members: list[Statement] = field(default_factory=list)
    """The steps' statements, and those that only show their results or apply what they learned."""
    prepared: set[str] = field(default_factory=set)
    """The variables that the steps store rows or labels in."""
    learned: set[str] = field(default_factory=set)
    narrowed_from: str | None = None
    """The table that the steps changed, where `start` was cut from it afterwards."""
    counted: list[tuple[Statement, cst.Name]] = field(default_factory=list)
    """Where statements on the way use the prepared rows for their number alone."""
    first_labels: str | None = None
    final_labels: str | None = None
    """How the labels that the steps learn from are spelled, before them and after them."""

    @property
    def resampler(self) -> Step | None:
        return next((step for step in self.steps if step.new_labels), None)

    @property
    def columns(self) -> set[str] | None:
        """The columns that the steps are confined to."""
        writers = [step for step in self.steps if step.target]
        is_confined = writers and all(step.columns for step in writers)
        return {column for step in writers for column in step.columns or ()} if is_confined else None

    def add(self, step: Step) -> None:
        if step.labels:
            spelling = step.statement.text(step.labels)
            require(self.final_labels in (None, spelling) and not (step.new_labels and self.resampler))
            self.first_labels = self.first_labels or spelling
            self.final_labels = name_of(step.new_labels) or spelling
        # Until the features are picked from a table, it is no thing to call `X_train`.
        require(step.fit or step.function or step.statistics or step.in_place or not step.picks_columns)
        require(not (step.new_labels and self.counted))
        self.steps.append(step)
        self.members.append(step.statement)
        self.learned |= step.learned
        self.current = step.target or self.current
        self.prepared.update(filter(None, (step.target, name_of(step.new_labels))))


def follow_chain(case: Case, end: Statement, site: Site) -> Chain:
    """Every statement up to `end` that depends on the reported one must be a part of the chain."""
    first = read_step(case, case.statement, None, set(), site)
    require(case.statement.always_precedes(end) and case.statement.scope is end.scope)
    chain = Chain(first.source, first.source)
    chain.add(first)
    for statement in case.program.between(case.statement, end):
        _follow(case, chain, statement, site)
    require(chain.prepared)
    for step in chain.steps:
        if step.in_place and step.source == first.source and not first.head:
            _require_no_other_name(case, step.source)
    return chain


def _follow(case: Case, chain: Chain, statement: Statement, site: Site) -> None:
    touched = {name for name in chain.prepared | chain.learned if statement.mentions(name)}
    if not touched or (
        statement.scope is not case.statement.scope and _is_shadowed(case, statement, touched)
    ):
        return
    if touched <= chain.prepared and keeps_to_other_columns(chain, statement):
        return
    counting = counting_rows(chain, statement)
    if counting and touched <= chain.prepared:
        mentions = [name for name in statement.variables if name.value in touched]
        if all(name in counting for name in mentions):
            chain.counted += ((statement, name) for name in mentions)
            return
    require(statement.parent is case.statement.parent)
    if _only_shows(case, chain, statement):
        chain.members.append(statement)
    elif _narrows(chain, statement):
        chain.narrowed_from = chain.narrowed_from or chain.current
        chain.start = chain.current = present(name_of(present(statement.assignment)[0]))
        chain.prepared.add(chain.current)
    elif statement.mentions(chain.current):
        chain.add(read_step(case, statement, chain.current, chain.learned, site))
    else:  # other rows, such as a competition's test file, go through a fitted transformer
        target, _ = present(statement.assignment)
        require(touched <= chain.learned and not any(changes(statement, name) for name in touched))
        require(not any(map(case.program.defined.__contains__, map(called_name, statement.calls))))
        chain.members.append(statement)
        chain.learned.add(expect(root_of(target), cst.Name).value)


def _is_shadowed(case: Case, statement: Statement, names: set[str]) -> bool:
    return not any(statement in mentions_of(case.program, name, case.statement) for name in names)


def keeps_to_other_columns(chain: Chain, statement: Statement) -> bool:
    """Whether each time that it names a prepared table, it picks columns that the steps leave alone."""
    elsewhere = picking_other_columns(chain, statement)
    names = (name for name in statement.variables if name.value in chain.prepared)
    return bool(elsewhere) and all(name in elsewhere for name in names)


def picking_other_columns(chain: Chain, statement: Statement) -> set[cst.CSTNode]:
    columns = chain.columns
    picks = column_picks(statement.tree) if columns and statement.tree else {}
    return {table for table, picked in picks.items() if columns and columns.isdisjoint(picked)}


def counting_rows(chain: Chain, statement: Statement) -> set[cst.CSTNode]:
    """The names in `len(X)`, `X.shape[0]` and `folds.split(X, y)`. Resampling changes the first two."""
    found: set[cst.CSTNode] = set()
    for node in statement.nodes:
        if isinstance(node, cst.Call) and method_call(node, "split") and statement.keyword == "for":
            counted = (chain.current, chain.final_labels) if chain.resampler else (chain.current,)
            found.update(each.value for each in node.args[: len(counted)] if name_of(each.value) in counted)
        elif chain.resampler or isinstance(statement.node, cst.Expr):
            continue
        elif isinstance(node, cst.Call) and name_of(node.func) == "len":
            found.update(each.value for each in node.args)
        elif isinstance(node, cst.Subscript) and isinstance(shape := node.value, cst.Attribute):
            is_length = shape.attr.value == "shape" and getattr(column_key(node), "value", None) == "0"
            found.update([shape.value] if is_length else [])
    return found


def _narrows(chain: Chain, statement: Statement) -> bool:
    """As in `X = df.drop(columns="label")`, where the steps' columns all stay."""
    target, value = statement.assignment or (None, None)
    columns = chain.columns
    if columns is None or not name_of(target):
        return False
    if drop := method_call(value, "drop"):
        dropped = texts_of(dropped_columns(drop.call))
        return name_of(drop.receiver) == chain.current and dropped is not None and columns.isdisjoint(dropped)
    if isinstance(value, cst.Subscript) and name_of(value.value) == chain.current:
        return isinstance(column_key(value), cst.List) and columns <= set(columns_picked(value) or ())
    return False


def _only_shows(case: Case, chain: Chain, statement: Statement) -> bool:
    """A look at the prepared rows, or at what was learned, that works as well on the training rows."""
    if not isinstance(statement.node, cst.Expr) or "inplace" in statement.words:
        return False
    naming = {
        it.value for it in statement.nodes if isinstance(it, cst.Attribute) and it.attr.value == "columns"
    }
    rows = (it.value for it in statement.variables if it not in naming or it.value in chain.prepared)
    tables = case.tables.intersection(rows)
    is_all_there = tables <= ({chain.current} | chain.prepared) and not tables & _superseded(chain)
    # The table may yet lose columns before it is split, and a row's label may end up on the other side.
    picks = any(_picks_by_label(node) for node in walk(statement.node)) and tables
    harmless = KNOWN.shows if tables else [*KNOWN.shows, *KNOWN.saves]
    return is_all_there and not picks and all(called_name(call) in harmless for call in statement.calls)


def _superseded(chain: Chain) -> set[str]:
    return {step.target for step in chain.steps if step.target} - {chain.current}


def _picks_by_label(node: cst.CSTNode) -> bool:
    if isinstance(node, cst.Attribute):
        return node.attr.value not in (*KNOWN.shows, *KNOWN.table_attributes)
    if isinstance(node, cst.Subscript) and name_of(getattr(node.value, "attr", None)) != "shape":
        return not isinstance(node.slice[0].slice, cst.Slice) or column_key(node) is None
    return False


def require_no_fixed_width(case: Case, steps: Sequence[Step], split: Statement) -> None:
    """Fewer rows can give fewer columns, which a network with a written-out input size cannot take."""
    if any(step.changes_width for step in steps):
        later = case.program.statements[split.index :]
        require(not any(re.search(KNOWN.fixed_width, each.code) for each in later))


def _require_no_other_name(case: Case, name: str) -> None:
    """A change in place reaches the table's other names, and a function's caller."""
    frame = case.frame(name)
    require(case.aliases(frame) == {name})
    require(not is_parameter(case.statement.scope, name))
    bindings = case.study.record.bindings
    require(not any(isinstance(it.value, Seq | Map) and frame in it.value.children() for it in bindings))
