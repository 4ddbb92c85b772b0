"""Slices backwards from a split, to pick its training rows at a statement that runs before it.

The split itself stays where it is, so every table keeps its rows, its index and its type.
"""

from __future__ import annotations

import builtins
from typing import NamedTuple

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.catalog.words import role_in
from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.rows import RowRange, Rows, Side, Step, Where
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.sizes import ZERO
from leaklint.engine.domain.values import Const, Frame, Scalar, Value
from leaklint.engine.evaluations import Evaluation
from leaklint.engine.record import Execution
from leaklint.fixes.editing.library_names import is_imported
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, name_of, value_given
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.refusal import NoFixError, expect, present, require, the_only
from leaklint.fixes.slicing.case import Case

TABLE = "\0"
"""Stands for the table in the text of a cut."""
_DEEPEST_DEFINITION = 6
_MOST_CUTS = 4
_NO_LABELS = "the labels that stratify the split do not exist yet in their final form"
_ROWS_CHANGE = "rows are dropped, added or reordered between here and the split"
_SEVERAL_SPLITS = "the rows go to several different splits"
_NOT_KNOWN_YET = "where the rows are split is not known yet at this point"


class Cut(NamedTuple):
    """One narrowing of rows: by what is written after a table, or by a split call with these `settings`."""

    suffix: str = ""
    settings: str = ""
    unseeded: tuple[Statement, cst.Call] | None = None
    """The split that needs a seed, for its rows to be known in advance."""

    @property
    def is_slice(self) -> bool:
        return self.suffix.startswith("[:")


def cuts_to_training_rows(case: Case, rows: Rows, site: Site) -> list[Cut]:
    """What narrows these rows, at a site, until none of them is held out."""
    cuts: list[Cut] = []
    while evaluation := next((it for it in case.splits if _still_leaks(case, rows, it)), None):
        require(len(cuts) < _MOST_CUTS, _ROWS_CHANGE)
        speller = _Speller(case, rows, site, is_whole=not cuts)
        if rows.pieces and contains(rows.pieces[0], evaluation.train):
            rows = rows.pieces[0]
            cuts.append(Cut(f"[:{speller.length(rows)}]"))
            continue
        steps = [it for it in evaluation.train.steps if it not in rows.steps]
        # A test picks the same side whatever is done to the rows on the way.
        steps.sort(key=lambda it: not (isinstance(it, Where) and it in evaluation.separation))
        # Windows and lags trim the first rows, which does not make the split.
        step = next((it for it in steps if not isinstance(it, RowRange) or (it.stop and not it.loops)), None)
        cuts.append(_cut(case, speller, present(step, _ROWS_CHANGE), evaluation, is_first=not cuts))
        rows = _after(rows, present(step), evaluation)
    return cuts


def _still_leaks(case: Case, rows: Rows, evaluation: Evaluation) -> bool:
    if case.study.separation(rows, evaluation.rows):
        return False
    is_mild = case.leak.code in ("LK101", "LK103") and evaluation.is_for_tuning
    return not (is_mild and case.study.scores_untouched_rows(rows))


def _after(rows: Rows, step: Step, evaluation: Evaluation) -> Rows:
    narrowed = rows.narrowed(step)
    parents = (it.split.parent for it in evaluation.train.steps if isinstance(it, Side))
    return next((parent for parent in parents if parent.parts == narrowed.parts), narrowed)


def _cut(case: Case, speller: _Speller, step: Step, evaluation: Evaluation, *, is_first: bool) -> Cut:
    rows = speller.rows
    if evaluation.is_fold and step in evaluation.separation:
        by_hand = "each fold needs its own statistic, which takes a transformer in a Pipeline"
        raise NoFixError(by_hand if case.learning.is_hand_written else None)
    if isinstance(step, Side):
        is_other = any(isinstance(it, Side) and it not in evaluation.train.steps for it in rows.steps)
        require(step.split.parent == rows, _SEVERAL_SPLITS if is_other and not is_first else _ROWS_CHANGE)
        require(step.index == 0 and step.split.kind == "random", "the split cannot be repeated in advance")
        return _repeated(case, speller, step.site, shuffles=True)
    is_between = step not in evaluation.separation
    if isinstance(step, Where) and isinstance(step.site.node, cst.Comparison) and is_first and not is_between:
        return _tested(case, speller, step.site)
    step = expect(step, RowRange, _ROWS_CHANGE if is_between else "the rows are split by a condition")
    trimming = (it for it in step.frame.steps if it not in rows.steps)
    is_same = step.frame.order == rows.order and contains(rows, step.frame) and not rows.pieces
    require(
        step.frame == rows or (is_same and all(isinstance(it, RowRange) for it in trimming)), _ROWS_CHANGE
    )
    if isinstance(step.site.node, cst.Call):
        return _repeated(case, speller, step.site, shuffles=False)
    statement, pick = case.program.node_at(step.site, cst.Subscript)
    bounds = expect(pick.slice[0].slice, cst.Slice, _NOT_KNOWN_YET)
    from_start = not bounds.lower or getattr(bounds.lower, "value", None) == "0"
    require(from_start and not bounds.step, "the training rows are not the first ones")
    require(name_of(getattr(pick.value, "attr", None)) != "loc", "the rows are split by their labels")
    execution = case.trace.execution_at(step.site)
    return Cut(f"[:{speller.spelled(statement, execution, present(bounds.upper, _NOT_KNOWN_YET))}]")


def _tested(case: Case, speller: _Speller, site: Site) -> Cut:
    """As in `df[df["date"] < "2020"]`."""
    statement, test = case.program.node_at(site, cst.Comparison)
    execution, bound = case.trace.execution_at(site), the_only(test.comparisons).comparator
    column = speller.labels(
        statement, execution, test.left, "the column that splits the rows is not final yet"
    )
    require(nodes.is_plain_pick(test.left) and not name_of(test.left), _NOT_KNOWN_YET)
    mask = statement.text(test, {test.left: column, bound: speller.spelled(statement, execution, bound)})
    return Cut(f"[({mask}).to_numpy()]")


def _repeated(case: Case, speller: _Speller, site: Site, *, shuffles: bool) -> Cut:
    """With the same settings and as many rows, a split call gives the same ones to training."""
    cannot = "the split cannot be repeated in advance"
    require(isinstance(site.node, cst.Call), cannot)
    statement, call = case.program.call_at(site)
    is_sample = bool(nodes.method_call(call, "sample")) and not nodes.positional(call)
    is_split = called_name(call) in KNOWN.split_functions - case.program.defined and nodes.positional(call)
    require((is_sample or is_split) and not nodes.unpacks(call), cannot)
    require(site.node not in case.setting.shuffled_in_time, "the split itself has to be repaired first")
    execution = case.trace.execution_at(site)
    settings = {}
    for keyword, value in ((it.keyword.value, it.value) for it in call.args if it.keyword):
        spell = speller.labels if keyword == "stratify" and name_of(value) != "None" else speller.spelled
        settings[keyword] = spell(statement, execution, value)
    seed = value_given(call, "random_state")
    if shuffles and seed:
        read = case.trace.reads[execution].get(name_of(seed) or "")
        is_number = isinstance(read, Const) and type(read.value) is int
        require(
            is_number or isinstance(seed, cst.Integer | cst.Attribute),
            "the split's seed is not a fixed number",
        )
    elif shuffles:
        is_once = len(case.trace.executions(site.statement)) == 1 and not site.context.loops
        require(is_once, "the split is drawn anew each time that it runs")
        others = (it for it in case.program.with_any(KNOWN.split_functions) if "random_state" not in it.words)
        is_paired = case.program.with_word("seed") and any(it is not statement for it in others)
        require(not is_paired, "another split may count on drawing the same rows as this one")
        settings["random_state"] = "0"
    listed = ", ".join(f"{keyword}={value}" for keyword, value in settings.items())
    unseeded = (statement, call) if shuffles and not seed else None
    return Cut(f".sample({listed})", "", unseeded) if is_sample else Cut("", listed, unseeded)


class _Speller:
    """Writes an expression of the split with the variables that exist at an earlier site."""

    def __init__(self, case: Case, rows: Rows, site: Site, *, is_whole: bool) -> None:
        self.case, self.trace = case, case.trace
        self.rows, self.site, self.is_whole = rows, site, is_whole
        self.depth = 0

    def spelled(self, statement: Statement, execution: Execution, node: cst.BaseExpression) -> str:
        replacing: dict[cst.CSTNode, str] = {}
        counted = set()
        for inner in nodes.walk(node):
            if table := nodes.counted_by(inner):
                counted.add(table)
                replacing[inner] = self._count(execution, table.value)
            elif isinstance(inner, cst.Call):
                require(called_name(inner) in ("int", "round", "ceil", "floor"), _NOT_KNOWN_YET)
        for name in nodes.variables_in(node):
            if name not in counted and name.value != "len":
                replacing[name] = self._variable(execution, name.value, is_part=name is not node)
        return statement.text(node, replacing)

    def _variable(self, execution: Execution, name: str, *, is_part: bool) -> str:
        value = self.trace.reads[execution].get(name)
        if value is None:
            at = self.case.program.at(self.site)
            require(hasattr(builtins, name) or is_imported(self.case.program, name, at), _NOT_KNOWN_YET)
            return name
        require(not isinstance(value, Frame), _NOT_KNOWN_YET)
        if self._is_in_sight(name, value, execution):
            return name
        if isinstance(value, Const):
            return repr(value.value)
        statement, origin, node = self._definition(name, execution)
        text = self.spelled(statement, origin, node)
        return f"({text})" if is_part and not nodes.is_atom(node) else text

    def _is_in_sight(self, name: str, value: Value, execution: Execution) -> bool:
        binding = self.trace.binding(name, self.site)
        is_same = binding is not None and binding is self.trace.binding(name, execution.site)
        return is_same and self.case.history.is_unchanged(value, self.site.time, execution.site.time)

    def _definition(self, name: str, execution: Execution) -> tuple[Statement, Execution, cst.BaseExpression]:
        self.depth += 1
        binding = present(self.trace.binding(name, execution.site), _NOT_KNOWN_YET)
        origin = present(binding.execution)
        require(self.depth <= _DEEPEST_DEFINITION and name in self.trace.writes[origin], _NOT_KNOWN_YET)
        statement = self.case.program.at(origin.site)
        values = (value for target, value in statement.pairs if name_of(target) == name)
        return statement, origin, present(next(values, None), _NOT_KNOWN_YET)

    def _count(self, execution: Execution, name: str) -> str:
        frame = self.trace.reads[execution].get(name)
        rows = self.trace.rows(expect(frame, Frame, _NOT_KNOWN_YET), execution.site)
        is_trimmed = contains(self.rows, rows) and all(
            isinstance(it, RowRange) and (it.loops or it.windowed or it.stop is None or it.start != ZERO)
            for it in rows.steps
            if it not in self.rows.steps
        )
        # The same share of a whole series ends no later than that of its windows.
        if self.is_whole and (rows == self.rows or (is_trimmed and not self.rows.pieces)):
            return f"len({TABLE})"
        return self.length(rows)

    def length(self, rows: Rows) -> str:
        tables = self.trace.tables(self.site).items()
        for name, frame in sorted(tables, key=lambda item: role_in(item[0]) != "train"):
            if self.trace.rows(frame, self.site).parts == rows.parts and not self.case.program.deletes(name):
                return f"len({name})"
        for name, value in self.trace.variables(self.site).items():
            if isinstance(value, Scalar) and value.size == rows.length:
                return name
        raise NoFixError("no variable tells how many of the stacked rows are for training")

    def labels(
        self, statement: Statement, execution: Execution, node: cst.BaseExpression, unknown: str = _NO_LABELS
    ) -> str:
        """A column that decides the split. Other values, or another coding of them, would give other rows."""
        node = nodes.without_conversions(node)
        name = present(nodes.root_of(node), unknown).value
        frame = expect(self.trace.reads[execution].get(name), Frame, unknown)
        if isinstance(node, cst.Name):
            if self._is_in_sight(name, frame, execution):
                return name
            require(self.case.history.is_unchanged(frame, 0, execution.site.time), unknown)
            return self.labels(*self._definition(name, execution), unknown)
        columns = (
            self.case.history.columns(node, execution) if name_of(getattr(node, "value", None)) else None
        )
        require(columns and len(columns) == 1, unknown)
        column = present(columns)[0]
        wanted = self.case.history.of(frame, column, execution.site.time)
        tables = self.trace.tables(self.site)
        for other in sorted(tables, key=lambda it: it != name):
            is_same = self.trace.rows(tables[other], self.site) == self.rows and self.case.is_pandas(
                other, self.site
            )
            if is_same and self.case.history.of(tables[other], column, self.site.time) == wanted:
                return f'{other}["{column}"]' if column.isidentifier() else f"{other}[{column!r}]"
        raise NoFixError(unknown)
