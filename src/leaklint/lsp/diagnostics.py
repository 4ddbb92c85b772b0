"""An open file's report, as the diagnostics of its parts."""

from __future__ import annotations

from typing import NamedTuple

from lsprotocol import types

from leaklint.core.errors import UsageError
from leaklint.core.findings import Place, Problem
from leaklint.core.report import Report, ReportedFinding
from leaklint.formats.phrases import NOT_ANALYSED, location, place_location
from leaklint.lsp.documents import OpenFile, Snapshot, lines_of

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Diagnosis(NamedTuple):
    by_uri: dict[str, list[types.Diagnostic]]
    """It has every part, so that publishing it also clears what was there."""
    is_analysed: bool


def diagnose(file: OpenFile, documents: Snapshot) -> Diagnosis:
    by_uri: dict[str, list[types.Diagnostic]] = {part.uri: [] for part in file.parts}
    try:
        report = documents.lint(file)
    except (UsageError, OSError) as error:
        problems: tuple[Problem, ...] = (Problem(file.path, str(error), whole_file=True),)
    else:
        problems = report.problems
        for finding in report.findings:
            uri = file.part(place_within(file, finding).cell).uri
            by_uri[uri].append(of_finding(finding, file, documents, report))
    for problem in problems:
        place = _place_of(problem, file)
        part = file.part(place.cell)
        by_uri[part.uri].append(_of_problem(problem, file, documents.range_in(part, place)))
    # A script has one part, and so has the copy of a notebook that JupyterLab sends.
    is_skipped = any(it.path == file.path and it.message.endswith("skipped") for it in problems)
    return Diagnosis(by_uri, is_analysed=not (is_skipped and len(file.parts) == 1))


def place_within(file: OpenFile, finding: ReportedFinding) -> Place:
    """A leak in an imported module is shown at the call that leads there, or else at a step of its trace."""
    places = (finding.place, *reversed(finding.calls), *finding.places)
    return next(place for place in places if place.path == file.path)


def of_finding(
    finding: ReportedFinding, file: OpenFile, documents: Snapshot, report: Report
) -> types.Diagnostic:
    place = place_within(file, finding)
    steps = [(step.place, step.message) for step in finding.trace if step.place != place]
    message = finding.message
    if place != finding.place:
        steps.insert(0, (finding.place, finding.message))
        message += f" (at {place_location(finding.place)})"
    return types.Diagnostic(
        documents.locate(place, report).range,
        f"{message}\n{finding.help}",
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        source="leaklint",
        related_information=[
            types.DiagnosticRelatedInformation(documents.locate(at, report), what) for at, what in steps
        ],
    )


def _place_of(problem: Problem, file: OpenFile) -> Place:
    """Its whole line, or the file's first line of code if it is about something else."""
    is_here = problem.path == file.path
    first = next((number for number, part in enumerate(file.parts, 1) if part.text), 1)
    cell, line = (is_here and problem.cell) or first, (is_here and problem.line) or 1
    text = "".join(lines_of(file.part(cell).text)[line - 1 : line]).rstrip("\r\n")
    return Place(file.path, cell, line, 1, line, len(text) + 1)


def _of_problem(problem: Problem, file: OpenFile, span: types.Range) -> types.Diagnostic:
    where = "" if problem.path == file.path else f"{location(problem.path, problem.cell, problem.line)}: "
    return types.Diagnostic(
        span,
        where + problem.message,
        severity=types.DiagnosticSeverity.Information,
        code=NOT_ANALYSED,
        source="leaklint",
    )
