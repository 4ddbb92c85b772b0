"""An outcome as lists, strings and numbers, and back. Each place is written once."""

from __future__ import annotations

from typing import Any

from leaklint.core.findings import Edit, FileAnalysis, Finding, Fix, Flow, Place, Problem, TraceStep
from leaklint.core.report import Excerpt, Span
from leaklint.runner.outcome import Outcome
from leaklint.runner.suppressions import Suppression


def to_plain(outcome: Outcome) -> dict[str, Any]:
    index = {place: number for number, place in enumerate(outcome.excerpts)}

    def plain_finding(finding: Finding) -> dict[str, Any]:
        return vars(finding) | {
            "place": index[finding.place],
            "trace": [(index[step.place], step.message, step.stage) for step in finding.trace],
            "calls": [index[call] for call in finding.calls],
            "fix": finding.fix and _plain_fix(finding.fix),
        }

    analysis = outcome.analysis
    return {
        "places": [list(vars(place).values()) for place in outcome.excerpts],
        "excerpts": list(outcome.excerpts.values()),
        "findings": [plain_finding(finding) for finding in analysis.findings],
        "if_uncalled": [(function, plain_finding(finding)) for function, finding in analysis.if_uncalled],
        "called": sorted(analysis.called),
        "problems": [vars(problem) for problem in analysis.problems],
        "suppressions": [(index[place], selector, lines) for place, selector, lines in outcome.suppressions],
        "inputs": outcome.inputs,
        "data_stamps": dict(outcome.data_stamps),
    }


def from_plain(plain: dict[str, Any]) -> Outcome:
    places = [Place(*fields) for fields in plain["places"]]

    def finding(fields: dict[str, Any]) -> Finding:
        fields["place"] = places[fields["place"]]
        fields["trace"] = tuple(TraceStep(places[place], *rest) for place, *rest in fields["trace"])
        fields["flow"] = Flow(*fields["flow"])
        fields["calls"] = tuple(places[call] for call in fields["calls"])
        fields["fix"] = fields["fix"] and _fix_from(*fields["fix"])
        return Finding(**fields)

    analysis = FileAnalysis(
        tuple(map(finding, plain["findings"])),
        tuple((function, finding(fields)) for function, fields in plain["if_uncalled"]),
        frozenset(plain["called"]),
        tuple(Problem(**fields) for fields in plain["problems"]),
    )
    suppressions = tuple(
        Suppression(places[place], selector, lines and tuple(lines))
        for place, selector, lines in plain["suppressions"]
    )
    excerpts = (Excerpt(tuple(lines), Span(*span), anchor) for lines, span, anchor in plain["excerpts"])
    by_place = dict(zip(places, excerpts, strict=True))
    return Outcome(analysis, suppressions, by_place, plain["inputs"], data_stamps=plain["data_stamps"])


def _plain_fix(fix: Fix) -> list[Any]:
    return [fix.message, [(list(vars(place).values()), text) for place, text in fix.edits]]


def _fix_from(message: str, edits: list[Any]) -> Fix:
    return Fix(message, tuple(Edit(Place(*place), text) for place, text in edits))
