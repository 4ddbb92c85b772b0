"""One line for each finding."""

from __future__ import annotations

from leaklint.core.report import Report
from leaklint.formats.phrases import closing_lines, finding_line, joined


def render(report: Report) -> str:
    return joined([*map(finding_line, report.findings), *closing_lines(report)])
