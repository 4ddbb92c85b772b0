"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from leaklint.core.files import relative
from leaklint.core.findings import Problem
from leaklint.core.report import Note, Report, ReportedFinding
from leaklint.formats.escaping import printable
from leaklint.formats.phrases import NOT_ANALYSED, joined, place_location, problem_severity, with_cell

_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    findings = (_finding(finding, report) for finding in report.findings)
    return joined([*findings, *map(_problem, report.problems), *map(_notice, report.notes)])


def _finding(finding: ReportedFinding, report: Report) -> str:
    place = finding.place
    span = report.excerpts[place].in_file
    properties: dict[str, object] = {
        "title": f"leaklint {finding.code} ({finding.rule})",
        "file": relative(place.path),
        "line": span.line,
        "endLine": span.end_line,
    }
    if span.line == span.end_line:  # GitHub takes columns only within one line
        properties |= {"col": span.column, "endColumn": span.end_column}
    lines = [
        f"{place_location(place)}: {finding.code} {finding.message}",
        *(f"{place_location(step.place)}: {step.message}" for step in finding.trace),
        f"help: {finding.help}",
    ]
    return _command(finding.severity, properties, lines)


def _problem(problem: Problem) -> str:
    path = relative(problem.path)
    properties = {"title": f"leaklint ({NOT_ANALYSED})", "file": path, "line": problem.file_line or 1}
    message = f"{path}: {with_cell(problem.message, problem.cell, problem.line)}"
    return _command(problem_severity(problem), properties, [message])


def _notice(note: Note) -> str:
    path = relative(note.path)
    return _command("notice", {"title": "leaklint", "file": path}, [f"{path}: {note.message}"])


def _command(level: str, properties: dict[str, object], lines: list[str]) -> str:
    listed = (f"{name}={printable(str(value).translate(_IN_PROPERTY))}" for name, value in properties.items())
    return f"::{level} {','.join(listed)}::" + "%0A".join(
        printable(line.translate(_IN_MESSAGE)) for line in lines
    )
