"""GitLab's code quality report."""

from __future__ import annotations

from leaklint.core.files import digest, relative
from leaklint.core.findings import Problem, Severity
from leaklint.core.report import Report, ReportedFinding
from leaklint.formats.escaping import json_text
from leaklint.formats.phrases import NOT_ANALYSED, problem_severity, with_cell

_SEVERITIES: dict[Severity, str] = {"error": "major", "warning": "minor"}


def render(report: Report) -> str:
    return json_text(
        [*(_finding(finding, report) for finding in report.findings), *map(_problem, report.problems)]
    )


def _finding(finding: ReportedFinding, report: Report) -> dict[str, object]:
    place = finding.place
    span = report.excerpts[place].in_file
    return {
        "check_name": finding.code,
        "description": with_cell(f"{finding.code} {finding.message}. {finding.help}", place.cell, place.line),
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": finding.fingerprint,
        "location": {"path": relative(place.path), "lines": {"begin": span.line, "end": span.end_line}},
    }


def _problem(problem: Problem) -> dict[str, object]:
    path = relative(problem.path)
    return {
        "check_name": NOT_ANALYSED,
        "description": with_cell(problem.message, problem.cell, problem.line),
        "severity": _SEVERITIES[problem_severity(problem)],
        "fingerprint": digest(f"{path}\0{problem.cell}\0{problem.line}\0{problem.message}"),
        "location": {"path": path, "lines": {"begin": problem.file_line or 1}},
    }
