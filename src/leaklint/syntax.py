"""Parses sources with LibCST, and finds where a node stands in the user's text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

from leaklint.findings import Place, Problem
from leaklint.sources import Cell, LogicalLine, Source
from leaklint.sources.nesting import expression_excess, too_deep

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement

# Nodes start and end at visible characters, and LibCST's round trip keeps all of those.
_VISIBLE = re.compile(r"[^\s\\]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONFLICT_MARKER = re.compile(r"<{7} |={7}$|>{7} ")
_PYTHON_2_PRINT = re.compile(r"""print\s+[\w'">]""")


class TopStatement:
    """A top-level statement. It is hashed by identity."""

    def __init__(self, node: Statement, path: str, cell: Cell, lines: Sequence[LogicalLine]) -> None:
        self.node = node
        self.path = path
        self.cell = cell.number
        self._cell = cell
        self._lines = lines

    @property
    def line(self) -> int:
        return self._cell.position(self._lines[0].offsets[0])[0]

    def place(self, node: cst.CSTNode) -> Place:
        """Where `node`, which is inside this statement, stands in the original text."""
        first, last = self._layout.span(node)
        line, column = self._cell.position(first)
        end_line, end_column = self._cell.position(last)
        return Place(self.path, self.cell, line, column, end_line, end_column + 1)

    @cached_property
    def _layout(self) -> _Layout:
        return _Layout(self.node, self._lines)


class _Layout:
    """Pairs each visible character of a statement's regenerated code with the same one in the original."""

    def __init__(self, statement: Statement, lines: Sequence[LogicalLine]) -> None:
        module = cst.Module([statement])
        code = module.code
        self._ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", code))]
        self._generated = [char.start() for char in _VISIBLE.finditer(code)]
        self._original = [
            line.offsets[char.start()] for line in lines for char in _VISIBLE.finditer(line.code)
        ]

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """The offsets of the node's first and last characters."""
        span = self._ranges[node]
        final = len(self._original) - 1
        first = min(self._visible_before(span.start), final)
        last = min(max(first, self._visible_before(span.end) - 1), final)
        return self._original[first], self._original[last]

    def _visible_before(self, position: CodePosition) -> int:
        return bisect_left(self._generated, self._line_starts[position.line - 1] + position.column)


@dataclass(frozen=True)
class ParsedFile:
    path: str
    statements: Sequence[TopStatement]
    problems: tuple[Problem, ...]


class _RefusedError(Exception):
    def __init__(self, reason: str, line: LogicalLine | None = None) -> None:
        self.reason = reason
        self.line = line


def parse(source: Source) -> ParsedFile:
    """Parse each cell by itself. One that does not parse is a problem, and the others are kept."""
    statements: list[TopStatement] = []
    problems = list(source.problems)
    for cell in source.cells:
        try:
            nodes = _parse_cell(cell)
        except _RefusedError as refusal:
            line = cell.position(refusal.line.offsets[0])[0] if refusal.line else 1
            is_script = cell.number is None
            message = f"{refusal.reason}: this {'file' if is_script else 'cell'} was skipped"
            problems.append(Problem(source.path, message, cell.number, line, whole_file=is_script))
        else:
            pairs = zip(nodes, cell.statements, strict=True)
            statements += (TopStatement(node, source.path, cell, lines) for node, lines in pairs)
    return ParsedFile(source.path, statements, tuple(problems))


def parse_expression(text: str) -> cst.BaseExpression | None:
    """Parse a short string, such as the argument of pandas's `query`. None if it is not an expression."""
    if expression_excess(text):
        return None
    try:
        return cst.parse_expression(text.strip())
    except Exception:  # LibCST raises several unrelated types on bad input
        return None


def _parse_cell(cell: Cell) -> Sequence[Statement]:
    if cell.masked.skipped:
        raise _RefusedError(cell.masked.skipped)
    if excess := too_deep(cell.masked.lines):
        raise _RefusedError(excess[1], excess[0])
    try:
        return _parse_lines(cell.masked.lines)
    except _RefusedError:
        # LibCST's line is the token after the error, or 1 for the tokenizer's. Narrow it down.
        for lines in cell.statements:
            _parse_lines(lines)
        raise


def _parse_lines(lines: Sequence[LogicalLine]) -> Sequence[Statement]:
    """Blank lines and comments are left out, since LibCST would build nodes for them."""
    if not lines:
        return ()
    code = "".join([f"{line.indent}{line.code}\n" for line in lines])
    try:
        return cst.parse_module(code if code.isascii() else _SURROGATE.sub("\ufffd", code)).body
    except cst.ParserSyntaxError as error:
        raise _syntax_error(lines, code, error.raw_line, error.raw_column) from None
    except Exception:  # LibCST raises several unrelated types on bad input
        raise _RefusedError("syntax error", lines[0]) from None


def _syntax_error(lines: Sequence[LogicalLine], code: str, row: int, column: int) -> _RefusedError:
    for line in lines:
        if _CONFLICT_MARKER.match(line.code):
            return _RefusedError("merge conflict markers", line)
        if _PYTHON_2_PRINT.match(line.code):
            return _RefusedError("syntax error (a Python 2 print statement)", line)
    rows = code.split("\n")
    if 1 < row <= len(rows) and not rows[row - 1][:column].strip():
        row -= 1  # it points at the token after the error, which starts the next line
    for line in lines:
        row -= line.code.count("\n") + 1
        if row <= 0:
            break
    return _RefusedError("syntax error", line)
