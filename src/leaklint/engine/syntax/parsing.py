"""Parses each cell by itself, and leaves for later the statements that may not matter."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import libcst as cst

from leaklint.core.findings import Problem
from leaklint.engine.syntax.statements import Postponed, Statement, TopStatement
from leaklint.sources import Cell, LogicalLine, Source
from leaklint.sources.mentions import compiles, expression_mentions
from leaklint.sources.nesting import expression_excess, too_deep

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONFLICT_MARKER = re.compile(r"<{7} |={7}$|>{7} ")
_PYTHON_2_PRINT = re.compile(r"""print\s+[\w'">]""")
_REMEMBERED_CELLS = 2048


@dataclass(frozen=True)
class ParsedFile:
    path: str
    statements: Sequence[TopStatement | Postponed]
    """With `Source.parse_all`, none is postponed."""
    problems: tuple[Problem, ...]


class _RefusedError(Exception):
    def __init__(self, reason: str, line: LogicalLine | None = None) -> None:
        self.reason = reason
        self.line = line


def parse(source: Source) -> ParsedFile:
    """A cell that does not parse is a problem, and the others are kept."""
    statements: list[TopStatement | Postponed] = []
    problems = list(source.problems)
    repeats: Counter[str] = Counter()
    for cell in source.cells:
        repeats[cell.text] += 1
        try:
            statements += _parse_cell(source, cell, repeats[cell.text])
        except _RefusedError as refusal:
            line = cell.position(refusal.line.offsets[0])[0] if refusal.line else 1
            is_script = cell.number is None
            message = f"{refusal.reason}: this {'file' if is_script else 'cell'} was skipped"
            problems.append(Problem(source.path, message, cell.number, line, whole_file=is_script))
    return ParsedFile(source.path, statements, tuple(problems))


def parse_expression(text: str) -> cst.BaseExpression | None:
    """Parse a short string, such as the argument of pandas's `query`. None if it is not an expression."""
    if expression_excess(text):
        return None
    try:
        return cst.parse_expression(text.strip())
    except Exception:  # LibCST raises several unrelated types on bad input
        return None


def _parse_cell(source: Source, cell: Cell, repeat: int) -> list[TopStatement | Postponed]:
    if cell.masked.skipped:
        raise _RefusedError(cell.masked.skipped)
    if excess := too_deep(cell.masked.lines):
        raise _RefusedError(excess[1], excess[0])
    later = {} if source.parse_all else _postponed(source.path, cell, repeat)
    placeholders = {f"postponed_line_{offset}": statement for offset, statement in later.items()}
    pending = [lines for lines in cell.statements if len(lines) > 1 or lines[0].offsets[0] not in later]
    shortened = [
        [_placeholder(line) if line.offsets[0] in later else line for line in lines] for lines in pending
    ]
    lines = tuple(line for lines in shortened for line in lines)
    try:
        nodes = (
            _parse_lines(lines)
            if cell.number is None
            else _remembered(_code_of(lines), source.path, cell.text, repeat)
        )
    except _RefusedError:
        # LibCST's line is the token after the error, or 1 for the tokenizer's. Narrow it down.
        for statement in (*cell.statements, cell.masked.lines):
            _parse_lines(statement)
        raise
    parsed: dict[int, TopStatement | Postponed] = dict(later)
    for node, its_lines in zip(nodes, shortened, strict=True):
        parsed[its_lines[0].offsets[0]] = TopStatement(node, source.path, cell, its_lines, placeholders)
    return [parsed[statement[0].offsets[0]] for statement in cell.statements]


def _postponed(path: str, cell: Cell, repeat: int) -> dict[int, Postponed]:
    """The cell's expression statements, by offset. Any syntax error among them is left for the parser."""
    found = [(line, mentions) for line in cell.masked.lines if (mentions := expression_mentions(line.code))]
    if not found or not compiles("\n".join(line.code for line, _ in found)):
        return {}
    return {
        line.offsets[0]: Postponed(mentions, partial(_parse_alone, path, cell, repeat, line))
        for line, mentions in found
    }


def _placeholder(line: LogicalLine) -> LogicalLine:
    name = f"postponed_line_{line.offsets[0]}"
    return LogicalLine(line.indent, name, [line.offsets[0]] * len(name))


def _parse_alone(path: str, cell: Cell, repeat: int, line: LogicalLine) -> TopStatement:
    code, identity = f"{line.code}\n", (path, cell.text, repeat, line.offsets[0])
    nodes = _parse_code(code) if cell.number is None else _remembered(code, *identity)
    return TopStatement(nodes[0], path, cell, [line], {})


@lru_cache(_REMEMBERED_CELLS)
def _remembered(code: str, *identity: object) -> Sequence[Statement]:
    """An editor asks for the same cells again and again. Equal cells must not share their nodes."""
    try:
        return _parse_code(code)
    except Exception:  # LibCST raises several unrelated types on bad input
        raise _RefusedError("syntax error") from None


def _code_of(lines: Sequence[LogicalLine]) -> str:
    """Blank lines and comments are left out, since LibCST would build nodes for them."""
    return "".join([f"{line.indent}{line.code}\n" for line in lines])


def _parse_code(code: str) -> Sequence[Statement]:
    return cst.parse_module(code if code.isascii() else _SURROGATE.sub("\ufffd", code)).body if code else ()


def _parse_lines(lines: Sequence[LogicalLine]) -> Sequence[Statement]:
    code = _code_of(lines)
    try:
        return _parse_code(code)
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
