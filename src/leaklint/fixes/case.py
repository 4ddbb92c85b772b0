"""One leak as a repair sees it: its statement, and what the flow knows around it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import libcst as cst

from leaklint.catalog import Catalog, Entry
from leaklint.engine.domain.marks import Learned, Learning, only
from leaklint.engine.domain.rows import Copies
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Frame, Tool, Value, resolved, walk
from leaklint.engine.evaluations import Evaluation, Study
from leaklint.engine.record import Binding
from leaklint.fixes.editing.draft import Draft
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.nodes import called_name, name_of
from leaklint.fixes.reading.program import Program, Statement
from leaklint.fixes.reading.uses import owner
from leaklint.fixes.refusal import expect, present, require
from leaklint.rules import Leak


class Setting(NamedTuple):
    """What all the leaks of one file share."""

    program: Program
    study: Study
    leaks: Sequence[Leak]
    catalog: Catalog
    tables: set[str]
    """The names that hold a table at some time."""
    learned: Mapping[int, Mapping[int, list[Learned]]]
    """As `index_learned` gives it."""


class Case:
    """Serves each repair that is tried on the leak. Each gets a new `draft` for its edits."""

    def __init__(self, leak: Leak, setting: Setting) -> None:
        self.leak = leak
        self.setting = setting
        self.program, self.study, self.leaks, self.catalog, self.tables, _ = setting
        self.draft = Draft(self.program)

    @cached_property
    def statement(self) -> Statement:
        """Found only when asked for, since most repairs give up on what the flow says."""
        return self.program.at(self.leak.site)

    @property
    def call(self) -> cst.Call:
        """The call that is reported."""
        return self.program.call_at(self.leak.site)[1]

    @cached_property
    def marks(self) -> list[Learned]:
        """What is learned at the reported statement, as it reaches models and held-out rows."""
        return [mark for marks in self._marks_of.values() for mark in marks]

    @property
    def _marks_of(self) -> Mapping[int, list[Learned]]:
        return self.setting.learned.get(id(self.leak.site.statement), {})

    @cached_property
    def learning(self) -> Learning:
        """The reported fit or statistic."""
        return present(next((it.learning for it in self.marks if self._is_reported(it.learning.site)), None))

    @cached_property
    def affected(self) -> list[Evaluation]:
        """The evaluations whose held-out rows the reported fit, statistic or resampling has seen."""
        found = [each for number, each in enumerate(self.study.evaluations) if self._reaches(number, each)]
        require(found)
        return found

    def _reaches(self, number: int, evaluation: Evaluation) -> bool:
        if self.leak.code == "LK201":
            return any(isinstance(it, Copies) and self._is_reported(it.site) for it in evaluation.rows.steps)
        has_learned = any(self._is_reported(mark.learning.site) for mark in self._marks_of.get(number, ()))
        return has_learned and not self.study.separation(self.learning.rows, evaluation.rows)

    def _is_reported(self, site: Site) -> bool:
        return site.time == self.leak.site.time and site.statement is self.leak.site.statement

    def bindings(self, name: str, site: Site | None = None) -> Iterator[Binding]:
        """What the variable was given before a site, latest first. The default is the reported site."""
        site = site or self.leak.site
        is_local = owner(self.program, self.statement, name) is not None
        for binding in reversed(self.study.record.bindings):
            if binding.name == name and binding.time < site.time and binding.path == self.program.source.path:
                context = binding.context
                run = (site.context.calls, site.context.uncalled) if is_local else ((), None)
                if (context.calls, context.uncalled) == run:
                    yield binding

    def value(self, name: str | None, site: Site | None = None) -> Value | None:
        """What the variable holds at a site, if that is the same on every path to it."""
        site = site or self.leak.site
        latest = next(self.bindings(name, site), None) if name else None
        return resolved(latest.value) if latest and latest.context.guard <= site.guard else None

    def next_value(self, name: str) -> Value | None:
        """What the variable is first given after the reported site."""
        later = (it for it in self.study.record.bindings if it.name == name and it.time > self.leak.site.time)
        return next((resolved(it.value) for it in later), None)

    def frame(self, name: str | None, site: Site | None = None) -> Frame:
        return expect(self.value(name, site), Frame)

    def is_pandas(self, name: str | None, site: Site | None = None) -> bool:
        value = self.value(name, site)
        return isinstance(value, Frame) and value.content.shape in ("frame", "series")

    def aliases(self, frame: Frame) -> set[str]:
        """Every name that the table has at some time."""
        return {each.name for each in self.study.record.bindings if resolved(each.value) is frame}

    def estimator(
        self, node: cst.BaseExpression, site: Site | None = None, *, refitted: bool = False
    ) -> Entry:
        """The catalogue's entry for a variable, or of a constructor's call.

        It is a library's own estimator, and what it learns can be applied to other rows without an error.
        """
        if isinstance(node, cst.Call):
            name = present(called_name(node))
            require(name not in self.program.defined)
            return self._applicable(name, {name_of(each.keyword) for each in node.args})
        tool = expect(self.value(name_of(node), site), Tool)
        for part in walk(tool):
            inner = expect(part, Tool)
            # Fitted again, it gives a new category a column that the model does not have, which fails too.
            if not (refitted and inner.name in KNOWN.one_column_for_each_category):
                self._applicable(inner.name, set(inner.content.settings), inner)
        return tool.entry

    def _applicable(self, name: str, settings: set[str | None], tool: Tool | None = None) -> Entry:
        entries = (self.catalog.function(f"{it}.{name}", exact=True) for it in KNOWN.estimator_packages)
        entry = present(next((it for it in entries if it and (not tool or it is tool.entry)), None))
        require(name not in KNOWN.without_transform and "copy" not in settings)
        require(tool or entry.does in ("transformer", "resampler", "model"))
        # An encoder raises an error on a category that the training rows lack.
        require(entry.facts.learns != "categories" or "handle_unknown" in settings)
        return entry


def index_learned(study: Study) -> dict[int, dict[int, list[Learned]]]:
    """What reaches the evaluations: by the `id` of the statement that learns it, then by their number."""
    index: dict[int, dict[int, list[Learned]]] = {}
    for number, evaluation in enumerate(study.evaluations):
        for mark in _learned_by(evaluation):
            index.setdefault(id(mark.learning.site.statement), {}).setdefault(number, []).append(mark)
    return index


def _learned_by(evaluation: Evaluation) -> list[Learned]:
    fit = evaluation.fit
    marks = fit.features.marks | evaluation.features.marks
    return only(marks | fit.labels.marks if fit.labels else marks, Learned)
