"""Lints what a fix would leave: its finding must be gone, and nothing new may appear."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from leaklint.core.codes import RULES
from leaklint.core.findings import FileAnalysis, Finding, Fix
from leaklint.fixes.editing.rewriting import edited_text
from leaklint.sources import Cell, Source

_Identity = tuple[str, str, int | None, int]


def checked(before: FileAnalysis, source: Source, analyse: Callable[[Source], FileAnalysis]) -> FileAnalysis:
    """The analysis with only the fixes that hold, each applied by itself."""

    @cache
    def holds(fix: Fix) -> bool:
        cells = tuple(Cell(cell.number, edited_text(cell, fix.edits)) for cell in source.cells)
        fixed = replace(source, cells=cells, layout=None)
        after = analyse(fixed)
        others = {_identity(it, source, fix): it.severity for it in _findings(before) if it.fix != fix}
        return len(after.problems) <= len(before.problems) and all(
            others.get(_identity(it, fixed, None)) in (it.severity, "error") for it in _findings(after)
        )

    def sound(finding: Finding) -> Finding:
        return replace(finding, fix=None) if finding.fix and not holds(finding.fix) else finding

    return before.mapped(sound)


def _findings(analysis: FileAnalysis) -> list[Finding]:
    return [finding for finding in analysis.all_findings if RULES[finding.code].on_by_default]


def _identity(finding: Finding, source: Source, fix: Fix | None) -> _Identity:
    """The code, and where the finding starts once `fix` is applied."""
    place = finding.place
    if place.path != source.path:
        return finding.code, place.path, place.line, place.column
    cell = source.cell(place.cell)
    start = cell.offset(place.line, place.column)
    shift = 0
    for at, text in fix.edits if fix else ():
        if at.cell == place.cell and (end := cell.offset(at.end_line, at.end_column)) <= start:
            shift += len(text) - (end - cell.offset(at.line, at.column))
    return finding.code, place.path, place.cell, start + shift
