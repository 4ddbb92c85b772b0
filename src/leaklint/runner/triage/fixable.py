"""Withdraws the fixes that are sound within their file, but not in the run as a whole."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from leaklint.core.findings import Finding, Fix
from leaklint.core.report import ReportedFinding
from leaklint.runner import Outcome


def with_wanted_fixes(
    findings: Iterable[ReportedFinding], quiet: Sequence[Finding], outcomes: Mapping[str, Outcome]
) -> tuple[ReportedFinding, ...]:
    """`quiet` findings are suppressed or in the baseline, and their code stays as it is.

    So does a module that others import, since a fix knows only how the module itself uses its variables.
    """
    imported = {read for path, outcome in outcomes.items() for read in outcome.inputs if read != path}
    return tuple(
        replace(finding, fix=None)
        if finding.fix and (finding.place.path in imported or any(_alters(finding.fix, it) for it in quiet))
        else finding
        for finding in findings
    )


def _alters(fix: Fix, finding: Finding) -> bool:
    return fix == finding.fix or any(edit.touches(finding.place) for edit in fix.edits)
