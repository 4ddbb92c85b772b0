"""One page for a reviewer. It has no script, and loads nothing."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import groupby

from leaklint.core.codes import RULES
from leaklint.core.findings import Place
from leaklint.core.report import Excerpt, Report, ReportedFinding
from leaklint.formats.html_report.annotated import annotated_source
from leaklint.formats.html_report.diagram import ARROWHEADS, diagram
from leaklint.formats.html_report.markup import prose, text
from leaklint.formats.html_report.overview import file_anchors, overview, rule_filter_style
from leaklint.formats.phrases import counted, location, place_location
from leaklint.version import __version__

# Should escaping ever fail, the browser still runs nothing and fetches nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def render(report: Report) -> str:
    with open(os.path.join(os.path.dirname(__file__), "page.css"), encoding="utf-8") as style:
        styles = style.read() + rule_filter_style(report)
    page = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>leaklint: {counted(len(report.findings), 'finding')}</title>",
        f"<style>\n{styles}</style>\n</head>\n<body>",
        ARROWHEADS,
        *overview(report),
        "<main>",
    ]
    anchors = file_anchors(report)
    for path, findings in groupby(report.findings, key=lambda finding: finding.place.path):
        page.append(f'<section class="file" id="{anchors[path]}"><h2>{text(location(path, None, None))}</h2>')
        page += (_finding(finding, report.excerpts) for finding in findings)
        page.append("</section>")
    page.append(
        f"</main>\n<footer>leaklint {__version__}. <code>leaklint --explain CODE</code> describes a rule."
        "</footer>\n</body>\n</html>\n"
    )
    # ASCII only, so that it means the same in every console encoding.
    return "\n".join(page).encode("ascii", "xmlcharrefreplace").decode()


def _finding(finding: ReportedFinding, excerpts: Mapping[Place, Excerpt]) -> str:
    anchor = f"finding-{finding.fingerprint[:12]}"
    return (
        f'<article id="{anchor}" class="{finding.severity} {finding.code}">\n'
        f'<p class="about"><span class="badge">{finding.severity}</span> '
        f'<abbr title="{text(RULES[finding.code].summary)}">{finding.code} {finding.rule}</abbr> '
        f'<a href="#{anchor}">{text(place_location(finding.place))}</a></p>\n'
        f"<h3>{prose(finding.message)}</h3>\n"
        f"{diagram(finding)}\n{annotated_source(finding, excerpts)}\n"
        f'<p class="help"><b>Help:</b> {prose(finding.help)}</p>\n</article>'
    )
