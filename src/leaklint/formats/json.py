"""leaklint's own JSON, which `report.schema.json` describes."""

from __future__ import annotations

from leaklint.files import relative
from leaklint.findings import Place, Problem
from leaklint.formats.escaping import json_text
from leaklint.report import Report, ReportedFinding

VERSION = 1


def render(report: Report) -> str:
    return json_text(
        {
            "version": VERSION,
            "findings": [_finding(finding, report) for finding in report.findings],
            "problems": [problem_fields(problem) for problem in report.problems],
            "summary": {
                "files": len(report.files),
                "findings": len(report.findings),
                "problems": len(report.problems),
                "suppressed": report.suppressed,
                "baselined": report.baselined,
            },
        }
    )


def problem_fields(problem: Problem) -> dict[str, object]:
    return {
        "path": relative(problem.path),
        "cell": problem.cell,
        "line": problem.line,
        "message": problem.message,
    }


def _finding(finding: ReportedFinding, report: Report) -> dict[str, object]:
    return {
        "code": finding.code,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        **_place(finding.place),
        "file_line": report.excerpts[finding.place].in_file.line,
        "trace": [{**_place(step.place), "message": step.message} for step in finding.trace],
        "help": finding.help,
        "fingerprint": finding.fingerprint,
        "fix": None,
    }


def _place(place: Place) -> dict[str, object]:
    return vars(place) | {"path": relative(place.path)}
