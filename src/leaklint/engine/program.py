"""Follows one file as a program: its statements, the modules that it imports, then what nobody calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import libcst as cst

from leaklint.core.findings import Problem
from leaklint.core.links import Links
from leaklint.engine.domain.marks import NO_MARKS
from leaklint.engine.domain.sites import Context, Loop, tick
from leaklint.engine.domain.values import Arguments, Const, Frame, Instance, Value
from leaklint.engine.interpreter.calling import attribute_of, call_value
from leaklint.engine.interpreter.handlers import EXPRESSIONS, STATEMENTS
from leaklint.engine.interpreter.imports import Finder, Importer
from leaklint.engine.interpreter.loops import within
from leaklint.engine.interpreter.objects import Bound, Class, Function, Module
from leaklint.engine.interpreter.queries import evaluate_query
from leaklint.engine.interpreter.state import Activation
from leaklint.engine.interpreter.uncalled import try_uncalled_functions
from leaklint.engine.record import Record
from leaklint.engine.semantics.behaviours import BEHAVIOURS
from leaklint.engine.semantics.machine import Hints
from leaklint.engine.syntax import ParsedFile, parse
from leaklint.sources import Source
from leaklint.sources.project import Project

# The work that calls and unrolled loops may add, so that no program takes exponential time.
_STEPS_FOR_ANY_FILE = 60_000
_STEPS_FOR_EACH_LINE = 20

_parsed: WeakKeyDictionary[Source, ParsedFile] = WeakKeyDictionary()


@dataclass(frozen=True)
class Run:
    record: Record
    problems: tuple[Problem, ...]
    called: frozenset[str]
    """The functions of other files that ran."""
    superseded: frozenset[str]
    """The functions that got a trial run, and then turned out to have a caller."""
    links: Links


class Interpreter(Importer):
    behaviours = BEHAVIOURS
    expressions = EXPRESSIONS
    statements = STATEMENTS

    def __init__(self, path: str, project: Project, hints: Hints) -> None:
        self.main = Module("__main__", path)
        super().__init__(project.catalog, hints, self.main)
        self.problems = []
        self.unknown_imports = {}
        self.step_limit = _STEPS_FOR_ANY_FILE
        self.finder = Finder(project.read, self.run_module, project.search_from(path))

    def run_module(self, module: Module, source: Source) -> None:
        if source not in _parsed:
            _parsed[source] = parse(source)
        parsed = _parsed[source]
        self.problems += parsed.problems
        self.step_limit += _STEPS_FOR_EACH_LINE * sum(len(cell.masked.lines) for cell in source.cells)
        saved = (self.scope, self.activation, self.locator, self.context, self.node, self.statement)
        outer = (self.control, self.statement_began, self.choices_open)
        self.scope, self.activation = module.scope, Activation()
        self.control, self.choices_open = NO_MARKS, 0
        module.scope.cell("__name__").content = Const(module.name)
        module.scope.cell("__file__").content = Const(module.path)
        try:
            for top in parsed.statements:
                # A notebook goes on after a cell that fails, so nothing ends the run.
                self.context = Context()
                self.locator = top
                self.execute(top.node)
        finally:
            self.scope, self.activation, self.locator, self.context, self.node, self.statement = saved
            self.control, self.statement_began, self.choices_open = outer

    def decorated(self, function: Function, decorators: Sequence[cst.Decorator]) -> Value:
        """A decorator is taken to pass calls through."""
        return function

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return call_value(self, callee, arguments)

    def attribute(self, value: Value, name: str) -> Value:
        return attribute_of(self, value, name)

    def own_method(self, value: Value, name: str) -> Value | None:
        member = (
            value.kind.member(name) if isinstance(value, Instance) and isinstance(value.kind, Class) else None
        )
        return Bound(member, value) if isinstance(member, Function) else None

    def repeatedly(self, body: Callable[[Loop], Value]) -> Value:
        loop = Loop(tick(), self.context.guard)
        return within(self, loop, lambda: body(loop))

    def evaluate_query(self, text: str, frame: Frame) -> Value:
        return evaluate_query(self, text, frame)


def follow_program(source: Source, project: Project, hints: Hints) -> Run:
    interpreter = Interpreter(source.path, project, hints)
    interpreter.run_module(interpreter.main, source)
    superseded = try_uncalled_functions(interpreter, interpreter.main)
    del interpreter.finder  # without this cycle, the trees are freed at once rather than by the collector
    problems = interpreter.problems
    if site := interpreter.gave_up_at:
        place = site.place()
        message = "the program's calls are too many or too deep: from this one on, some were not followed"
        problems.append(Problem(place.path, message, place.cell, place.line))
    ran = (
        function for function, _ in interpreter.entered.values() if isinstance(function.node, cst.FunctionDef)
    )
    called = frozenset(function.identity for function in ran if function.scope.module is not interpreter.main)
    links = Links(unknown_imports=tuple(interpreter.unknown_imports.values()))
    return Run(interpreter.record, tuple(problems), called, superseded, links)
