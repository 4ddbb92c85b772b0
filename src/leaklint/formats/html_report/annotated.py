"""The lines of a finding and of its trace, in the order of the source, with each step beneath its line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby

from leaklint.core.findings import Place
from leaklint.core.report import Excerpt, ReportedFinding
from leaklint.formats.html_report.markup import prose, text
from leaklint.formats.phrases import folded, location
from leaklint.formats.snippets import marked_lines

_TAB = "    "
_GAP = '<div class="gap">\N{VERTICAL ELLIPSIS}</div>'


def annotated_source(finding: ReportedFinding, excerpts: Mapping[Place, Excerpt]) -> str:
    if not excerpts[finding.place].lines:  # a table's rows are never shown
        return ""
    remarks = {finding.place: [finding.rule]}
    for step in folded(finding.trace):
        remarks.setdefault(step.place, []).append(step.message)
    home = finding.place.path
    places = sorted(remarks, key=lambda it: (it.path != home, it.path, it.cell or 0, it.line, it.column))
    rows = []
    for (path, cell), group in groupby(places, key=lambda place: (place.path, place.cell)):
        if path != home or cell:
            where = location(path, cell, None) if path != home else f"cell {cell}"
            rows.append(f'<div class="where">{text(where)}</div>')
        last_line = None
        for place in group:
            if last_line and place.line > last_line + 1:
                rows.append(_GAP)
            kind = "fault" if place == finding.place else "step"
            rows += _lines(place, excerpts[place], kind, "; ".join(remarks[place]))
            last_line = place.end_line
    return '<div class="source">\n{}\n</div>'.format("\n".join(rows))


def _lines(place: Place, excerpt: Excerpt, kind: str, remark: str) -> Iterator[str]:
    indent = 0
    for number, before, marked, after in marked_lines(place, excerpt.lines):
        code = f'<code>{_code(before)}<mark class="{kind}">{_code(marked)}</mark>{_code(after)}</code>'
        yield f'<div class="line" data-number="{number}">{code}</div>'
        indent = len(before.replace("\t", _TAB))
    if place.line + len(excerpt.lines) <= place.end_line:
        yield _GAP
    yield f'<div class="remark {kind}" style="--indent:{indent}ch">{prose(remark)}</div>'


def _code(part: str) -> str:
    return text(part.replace("\t", _TAB))
