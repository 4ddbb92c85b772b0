"""Works out a fix for each leak of one file that has a repair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from leaklint.catalog import Catalog
from leaklint.core.findings import Finding, Fix, Place
from leaklint.engine.domain.values import Frame, resolved
from leaklint.engine.evaluations import Study
from leaklint.fixes.case import Case, Setting, index_learned
from leaklint.fixes.editing.draft import Draft
from leaklint.fixes.reading.program import Program
from leaklint.fixes.refusal import NoFixError
from leaklint.fixes.repairs import REPAIRS
from leaklint.rules import Leak
from leaklint.sources import Source


def with_fixes(leaks: Sequence[Leak], source: Source, study: Study, catalog: Catalog) -> list[Finding]:
    """Each leak's finding. Where several calls reach the same code, one fix must suit them all."""
    tables = {each.name for each in study.record.bindings if isinstance(resolved(each.value), Frame)}
    setting = Setting(Program(source), study, leaks, catalog, tables, index_learned(study))
    findings = [leak.finding() for leak in leaks]
    proposals: dict[tuple[str, Place], set[Fix | None]] = defaultdict(set)
    for leak, finding in zip(leaks, findings, strict=True):
        proposals[finding.code, finding.place].add(_fix(leak, setting))
    agreed = {key: fixes.pop() for key, fixes in proposals.items() if len(fixes) == 1}
    return [replace(finding, fix=agreed.get((finding.code, finding.place))) for finding in findings]


def _fix(leak: Leak, setting: Setting) -> Fix | None:
    case = Case(leak, setting)
    for repair in REPAIRS.get(leak.code, ()):
        with suppress(NoFixError):
            case.draft = Draft(setting.program)
            return case.draft.finish(repair(case))
    return None
