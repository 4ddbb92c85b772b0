"""Fixes whole files: round by round in memory, and then on disk."""

from __future__ import annotations

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from leaklint.core.errors import UnreadableError
from leaklint.core.files import Unsaved, as_bytes, read_code, write_atomically
from leaklint.core.findings import Edit, Finding, Fix, Problem
from leaklint.core.report import FixedFile, Fixes, Report
from leaklint.fixes.editing.rewriting import rewritten


def fix_in_memory(report: Report, unsaved: Unsaved, lint: Callable[[Mapping[str, bytes]], Report]) -> Fixes:
    """`report` says which files are worth a look. `lint` works out checked fixes for just these contents."""
    problems = []
    before: dict[str, bytes] = {}
    for path in sorted({it.place.path for it in report.findings if it.fix} & report.files.keys()):
        try:
            before[path] = as_bytes(read_code(path, unsaved))
        except UnreadableError as error:
            problems.append(_not_fixed(path, str(error)))
    accepted = dict(before)
    codes: dict[str, Counter[str]] = {}
    fixed: Counter[str] = Counter()
    trying = dict(before)
    # Each accepted round has fewer findings than the last, so this ends.
    while trying:
        found = _by_path(lint(trying).findings)
        contents, trying = trying, {}
        for path, content in contents.items():
            now = Counter(finding.code for finding in found[path])
            if path in codes and not now < codes[path]:
                continue
            fixed[path] += codes.get(path, now).total() - now.total()
            accepted[path], codes[path] = content, now
            try:
                if edits := _next_edits(found[path]):
                    trying[path] = rewritten(path, content, edits)
            except UnreadableError as error:
                problems.append(_not_fixed(path, str(error)))
    files = (FixedFile(path, before[path], accepted[path], fixed[path]) for path in before if fixed[path])
    return Fixes(tuple(files), report.problems, tuple(problems))


def write(file: FixedFile) -> Problem | None:
    """Leaves alone a file that is read-only, or that has changed since it was read."""
    try:
        content = read_code(file.path, {})
        if content == file.after:  # it was reached through a link too
            return None
        if content != file.before:
            return _not_fixed(file.path, "it changed while it was being fixed")
        if not os.stat(file.path).st_mode & stat.S_IWUSR:
            return _not_fixed(file.path, "it is read-only")
        write_atomically(file.path, file.after)
    except UnreadableError as error:
        return _not_fixed(file.path, str(error))
    except OSError as error:
        return _not_fixed(file.path, f"cannot write it ({error.strerror})")
    return None


def _not_fixed(path: str, cause: str) -> Problem:
    return Problem(path, f"{cause}: this file was not fixed", whole_file=True)


def _by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.place.path].append(finding)
    return grouped


def _next_edits(findings: Sequence[Finding]) -> Sequence[Edit]:
    """Fixes that each stay within a line of their own go together. Any other has a round to itself."""
    fixable = [(finding.place, finding.fix) for finding in findings if finding.fix]
    if not fixable:
        return ()
    first = fixable[0][1]
    if _line_of(first):
        by_line = {line: fix for _, fix in reversed(fixable) if (line := _line_of(fix))}
        return [edit for fix in by_line.values() for edit in fix.edits]
    # Steps that move to one place by themselves keep their order if the last goes first.
    rivals = [
        fix
        for place, fix in fixable
        if fix.edits[-1].place == first.edits[-1].place and not any(it.touches(place) for it in first.edits)
    ]
    return (rivals[-1] if rivals else first).edits


def _line_of(fix: Fix) -> tuple[int | None, int] | None:
    lines = {(at.cell, line) for at, _ in fix.edits for line in (at.line, at.end_line)}
    return lines.pop() if len(lines) == 1 and not any("\n" in text for _, text in fix.edits) else None
