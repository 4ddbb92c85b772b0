"""One leak as a repair sees it: its statement, and what the record knows around it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

import libcst as cst

from leaklint.catalog import Catalog
from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.marks import Learned, Learning, Marks, only
from leaklint.engine.domain.rows import Copies, Rows
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Frame, Value
from leaklint.engine.evaluations import Evaluation, Study
from leaklint.engine.record import Execution
from leaklint.fixes.editing.draft import Draft, Names
from leaklint.fixes.reading.nodes import called_name, method_call
from leaklint.fixes.reading.script import Program, Statement
from leaklint.fixes.refusal import present, require
from leaklint.fixes.slicing.history import History
from leaklint.fixes.slicing.trace import Trace
from leaklint.rules import Leak
from leaklint.sources import SourceFile


class Setting:
    """What all the leaks of one file share."""

    def __init__(self, source: SourceFile, study: Study, leaks: Sequence[Leak], catalog: Catalog) -> None:
        self.program = Program(source)
        self.study = study
        self.leaks = leaks
        self.catalog = catalog
        self.names = Names()
        self.unrepaired: set[object] = set()
        """The nodes of the statements so far that keep learning from held-out rows."""
        self.helpers: dict[str, Statement] = {}
        """The functions that fixes have introduced, with the statement above which each goes."""

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.study.record)

    @cached_property
    def history(self) -> History:
        return History(self.trace)

    @cached_property
    def reached(self) -> dict[Learning, list[Evaluation]]:
        """The evaluations whose inputs depend on each fit or statistic."""
        alike: dict[tuple[Marks, ...], list[Evaluation]] = defaultdict(list)
        for each in self.study.evaluations:
            tables = (each.fit.features, each.features, each.fit.labels)
            alike[tuple(table.marks for table in tables if table)].append(each)
        reached: dict[Learning, list[Evaluation]] = defaultdict(list)
        for marks, evaluations in alike.items():
            for learning in {mark.learning for some in marks for mark in only(some, Learned)}:
                reached[learning] += evaluations
        return dict(sorted(reached.items(), key=lambda item: item[0].site.time))

    @cached_property
    def learned_at(self) -> dict[object, list[Learning]]:
        """By the node of the statement."""
        found = defaultdict(list)
        for learning in self.reached:
            found[learning.site.statement].append(learning)
        return found

    @cached_property
    def with_cause(self) -> dict[Learning, list[Learning]]:
        found = defaultdict(list)
        for learning in self.reached:
            found[self.study.record.cause_of(learning)].append(learning)
        return found

    @cached_property
    def encodings(self) -> dict[Hashable, list[Execution]]:
        """The runs of the statements that fit something, by the outline of the call."""
        found = defaultdict(list)
        for execution, reads in self.trace.reads.items():
            value = getattr(execution.site.node, "value", None)
            if reads and (fit := method_call(value, "fit", "fit_transform")):
                found[self.history.outline(fit.call, execution)].append(execution)
        return found

    @cached_property
    def split_calls(self) -> list[Execution]:
        """The runs of the statements that assign the sides of a split call."""
        values = ((it, getattr(it.site.node, "value", None)) for it in self.trace.writes)
        return [
            it
            for it, value in values
            if isinstance(value, cst.Call) and called_name(value) in KNOWN.split_functions
        ]

    @cached_property
    def splits_elsewhere(self) -> bool:
        """Whether a cross-validation or a function of the user's makes any split."""
        return any(it.is_fold or it.fit.site.context.calls for it in self.study.evaluations)

    @cached_property
    def last_fixed_width(self) -> int:
        """The index of the last statement that counts on the columns being as they are."""
        return max(
            (it.index for it in self.program.statements if re.search(KNOWN.fixed_width, it.code)), default=-1
        )

    @cached_property
    def shuffled_in_time(self) -> set[Statement]:
        """The splits that have a finding of their own about time."""
        sites = (leak.site for leak in self.leaks if leak.code == "LK401")
        return {self.program.at(it) for it in sites if it.place().path == self.program.source.path}


class Case:
    """Serves each repair that is tried on the leak. Each gets a new `draft` for its edits."""

    draft: Draft

    def __init__(self, leak: Leak, setting: Setting) -> None:
        self.leak = leak
        self.setting = setting
        self.program, self.study = setting.program, setting.study
        self.trace, self.history = setting.trace, setting.history

    @cached_property
    def statement(self) -> Statement:
        return self.program.at(self.leak.site)

    @property
    def call(self) -> cst.Call:
        """The call that is reported."""
        return self.program.call_at(self.leak.site)[1]

    @cached_property
    def learning(self) -> Learning:
        """The reported fit or statistic."""
        here = self.setting.learned_at.get(self.leak.site.statement, ())
        return present(next((it for it in here if it.site.time == self.leak.site.time), None))

    @cached_property
    def learnings(self) -> list[Learning]:
        """All that the finding stands for: statistics that meet in an expression, and a loop's passes."""
        causes = self.setting.with_cause[self.study.record.cause_of(self.learning)]
        passes = self.setting.learned_at[self.leak.site.statement]
        found = [self.learning, *causes, *(it for it in passes if it.site.node is self.learning.site.node)]
        return [it for it in dict.fromkeys(found) if self._affected_by(it)]

    @cached_property
    def affected(self) -> list[Evaluation]:
        """The evaluations whose held-out rows the reported fit, statistic or resampling has seen."""
        if self.leak.code == "LK201":
            found = [each for each in self.study.evaluations if self._holds_copies(each.rows)]
        else:
            found = list(dict.fromkeys(each for it in self.learnings for each in self._affected_by(it)))
        require(found)
        return found

    @cached_property
    def splits(self) -> list[Evaluation]:
        """One affected evaluation for each way to put the rows apart."""
        return list({(id(each.train), id(each.rows)): each for each in reversed(self.affected)}.values())[
            ::-1
        ]

    def _affected_by(self, learning: Learning) -> list[Evaluation]:
        evaluations = self.setting.reached[learning]
        held_out = {id(each.rows): each.rows for each in evaluations}
        seen = {key for key, rows in held_out.items() if not self.study.separation(learning.rows, rows)}
        return [each for each in evaluations if id(each.rows) in seen]

    def _holds_copies(self, rows: Rows) -> bool:
        return any(isinstance(it, Copies) and it.site.node is self.leak.site.node for it in rows.steps)

    def value(self, name: str | None, site: Site | None = None) -> Value | None:
        """What the variable holds at a site, if that is the same on every path. The default is the leak's."""
        return self.trace.value(name, site or self.leak.site) if name else None

    def shape(self, name: str | None, site: Site | None = None) -> str | None:
        value = self.value(name, site)
        return value.content.shape if isinstance(value, Frame) else None

    def runs_changing(self, name: str, statement: Statement) -> list[Execution]:
        """The runs of a statement that changes the variable's value in place."""
        runs = self.history.changed_by.get(present(self.value(name)), [])
        later = runs[
            bisect_left(
                runs, self.trace.execution_at(self.leak.site).site.time, key=lambda it: it.site.time
            ) :
        ]
        return present([it for it in later if self.program.at(it.site) is statement] or None)

    def only(self, evaluations: list[Evaluation]) -> Case:
        """The same leak, as far as it affects these."""
        case = Case(self.leak, self.setting)
        case.draft, case.affected = self.draft, evaluations
        return case

    def rows_at(self, name: str, positions: str) -> str:
        """How to pick rows of a variable by their positions, which depends on its type."""
        is_array = self.shape(name) == "array" and not self.program.with_any(KNOWN.changes_output)
        require(is_array or self.is_pandas(name), f"`{name}` may not take the positions that split the rows")
        return f"{name}[{positions}]" if is_array else f"{name}.iloc[{positions}]"

    def is_wide(self, name: str | None, site: Site | None = None) -> bool:
        """Whether it is a table, and not known to be a single column."""
        value = self.value(name, site)
        return (
            isinstance(value, Frame)
            and self.shape(name, site) in ("frame", "array")
            and not value.content.columns.only_one
        )

    def is_pandas(self, name: str | None, site: Site | None = None) -> bool:
        return self.shape(name, site) in ("frame", "series")
