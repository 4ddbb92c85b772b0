"""Audits data files, and gives the result the form of a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from leaklint.core.codes import RULES
from leaklint.core.errors import UsageError
from leaklint.core.findings import FileAnalysis, Finding, Place, Problem, skipped_file
from leaklint.core.report import Excerpt, Note, Report, Span
from leaklint.runner import Outcome
from leaklint.runner.triage import assemble_report
from leaklint.settings import Settings
from leaklint.tables import Audit, Leak, Roles, TableError, audit
from leaklint.tables.reading.files import Reading, read_table

_WHOLE_FILE = Span(1, 1, 1, 1)
_DATA_RULES = "LK7"


def report_on_tables(
    paths: Sequence[str], roles: Roles, reading: Reading, settings: Settings, rows_file: str | None = None
) -> Report:
    if not any(code.startswith(_DATA_RULES) for code in settings.codes):
        raise UsageError(f"no {_DATA_RULES} rule is selected, so nothing would be checked")
    if roles.time_format and not roles.time:
        raise UsageError("--time-format goes with --time")
    roles = roles._replace(
        usual_groups=settings.analysis.group_columns, usual_times=settings.analysis.time_columns
    )
    result, problems = _audit_what_can_be_read(paths, roles, reading)
    findings = tuple(map(_finding, result.leaks)) if result else ()
    problems += [Problem(*gap) for gap in result.gaps] if result else []
    # A finding is about a whole file, whose rows are never shown.
    excerpts = {finding.place: Excerpt((), _WHOLE_FILE, "") for finding in findings}
    outcomes = {paths[0]: Outcome(FileAnalysis(findings), (), excerpts, {})}
    problems = [replace(problem, about_data=True) for problem in problems]
    report = assemble_report(paths, outcomes, problems, lambda _: settings, {})
    if result is None:
        return report
    return report._replace(notes=tuple(Note(*note) for note in result.notes), resolution=result.resolution)


def _audit_what_can_be_read(
    paths: Sequence[str], roles: Roles, reading: Reading
) -> tuple[Audit | None, list[Problem]]:
    try:
        train, *test = (read_table(path, reading) for path in paths)
        return audit(train, test[0] if test else None, roles), []
    except MemoryError:
        return None, [skipped_file(path, "out of memory") for path in paths]
    except TableError as error:
        problems = [skipped_file(error.table, error.cause)]
        others = [path for path in paths if path != error.table]
    if others == [paths[0]]:
        result, more = _audit_what_can_be_read(others, roles, reading)
        return result, problems + more
    return None, problems + [skipped_file(path, "it needs the training table") for path in others]


def _finding(leak: Leak) -> Finding:
    severity = leak.severity or RULES[leak.code].severity
    return Finding(leak.code, severity, leak.message, Place(leak.table, None, *_WHOLE_FILE), (), leak.help)
