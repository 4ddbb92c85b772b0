"""The top of the page: the verdict, what was not analysed, and the counts by rule and by file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from leaklint.core.codes import RULES
from leaklint.core.report import Report
from leaklint.formats.html_report.markup import prose, text
from leaklint.formats.phrases import location, place_location
from leaklint.formats.verdict import describe_evaluation, describe_stop, listed_evaluations, summary


def overview(report: Report) -> Iterator[str]:
    yield f'<header><h1>leaklint</h1><p id="verdict">{text(summary(report))}</p></header>'
    problems = [(location(it.path, it.cell, it.line), it.message) for it in report.problems]
    notes = [(location(note.path, None, None), note.message) for note in report.notes]
    unchecked = [(place_location(model.place), model.message) for model in report.unchecked]
    checked = [
        (place_location(it.place), "; ".join([describe_evaluation(it), *map(describe_stop, it.way)]))
        for it in listed_evaluations(report)
    ]
    for name, title, remarks in (
        ("problems", "Not analysed", problems),
        ("unchecked", "Models that could not be followed", unchecked),
        ("evaluations", "Checked", checked),
        ("notes", "Notes", notes),
    ):
        if remarks:
            yield f'<section id="{name}" class="panel"><h2>{title}</h2><ul>'
            yield from (f"<li><code>{text(where)}</code> {prose(what)}</li>" for where, what in remarks)
            yield "</ul></section>"
    if report.findings:
        yield from ('<nav aria-label="Summary">', *_by_rule(report), *_by_file(report), "</nav>")


def file_anchors(report: Report) -> dict[str, str]:
    paths = dict.fromkeys(finding.place.path for finding in report.findings)
    return {path: f"file-{number}" for number, path in enumerate(paths, 1)}


def rule_filter_style(report: Report) -> str:
    """Choosing a rule hides the other findings, and the files that have none of it."""
    return "".join(
        f"body:has(#only-{code}:checked) :is(article:not(.{code}), .file:not(:has(.{code})), "
        f"#files tbody tr:not(.{code})) {{ display: none; }}\n"
        for code in sorted({finding.code for finding in report.findings})
    )


def _by_rule(report: Report) -> Iterator[str]:
    counts = Counter(sorted(finding.code for finding in report.findings))
    yield _table_start("rules", "Rule", "Findings")
    yield _rule_row("checked", "All rules", len(report.findings))
    for code, count in counts.most_common():
        yield _rule_row(f'id="only-{code}"', f"<b>{code}</b> {prose(RULES[code].summary)}", count)
    yield _TABLE_END


def _rule_row(attribute: str, label: str, count: int) -> str:
    choice = f'<input type="radio" name="rule" {attribute}>'
    return f"<tr><td><label>{choice}<span>{label}</span></label></td><td>{count}</td></tr>"


def _by_file(report: Report) -> Iterator[str]:
    anchors = file_anchors(report)
    counts = Counter((finding.place.path, finding.severity) for finding in report.findings)
    codes: dict[str, set[str]] = {path: set() for path in anchors}
    for finding in report.findings:
        codes[finding.place.path].add(finding.code)
    yield _table_start("files", "File", "Errors", "Warnings")
    for path in sorted(anchors, key=lambda path: (-counts[path, "error"], -counts[path, "warning"])):
        link = f'<a href="#{anchors[path]}">{text(location(path, None, None))}</a>'
        yield (
            f'<tr class="{" ".join(sorted(codes[path]))}"><td>{link}</td>'
            f"<td>{counts[path, 'error']}</td><td>{counts[path, 'warning']}</td></tr>"
        )
    yield _TABLE_END


def _table_start(name: str, *headings: str) -> str:
    cells = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    return f'<div class="panel"><table id="{name}"><thead><tr>{cells}</tr></thead><tbody>'


_TABLE_END = "</tbody></table></div>"
