"""Wording that several formats share."""

from __future__ import annotations

from click import style

from leaklint.core.files import relative
from leaklint.core.findings import Place, Problem, Severity
from leaklint.core.report import Report, ReportedFinding
from leaklint.formats.escaping import printable

COLOURS: dict[Severity, str] = {"error": "red", "warning": "yellow"}
NOT_ANALYSED = "not-analysed"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def location(path: str, cell: int | None, line: int | None, column: int | None = None) -> str:
    parts = (relative(path), cell and f"cell {cell}", line, column)
    return printable(":".join(str(part) for part in parts if part))


def place_location(place: Place) -> str:
    return location(place.path, place.cell, place.line, place.column)


def with_cell(message: str, cell: int | None, line: int | None) -> str:
    """CI services point at a line of the notebook's JSON, so the message says where that is."""
    if cell is None:
        return message
    return f"Cell {cell}{f', line {line}' if line else ''}: {message}"


def problem_severity(problem: Problem) -> Severity:
    return "error" if problem.whole_file else "warning"


def problem_lines(report: Report) -> list[str]:
    return [problem_line(problem) for problem in report.problems]


def problem_line(problem: Problem) -> str:
    label = style(NOT_ANALYSED, fg=COLOURS[problem_severity(problem)], bold=True)
    return f"{location(problem.path, problem.cell, problem.line)}: {label} {printable(problem.message)}"


def finding_line(finding: ReportedFinding) -> str:
    code = style(finding.code, fg=COLOURS[finding.severity], bold=True)
    return f"{place_location(finding.place)}: {code} [{finding.severity}] {printable(finding.message)}"


def closing_lines(report: Report) -> list[str]:
    """The notes, the problems, and a sentence that sums the run up."""
    notes = (f"{location(note.path, None, None)}: note: {printable(note.message)}" for note in report.notes)
    return [*notes, *problem_lines(report), summary(report)]


def summary(report: Report) -> str:
    errors = sum(finding.severity == "error" for finding in report.findings)
    counts = ((errors, "error"), (len(report.findings) - errors, "warning"))
    found = " and ".join(counted(count, noun) for count, noun in counts if count) or "no leaks"
    quiet = ((report.suppressed, "suppressed"), (report.baselined, "in the baseline"))
    aside = ", ".join(f"{count} {where}" for count, where in quiet if count)
    sentence = f"Checked {counted(len(report.files), 'file')}: found {found}{f' ({aside})' if aside else ''}"
    if report.problems:
        left = "data" if all(problem.about_data for problem in report.problems) else "code"
        sentence += f", but {counted(len(report.problems), 'problem')} left {left} unchecked"
    return f"{sentence}."


def joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
