"""What a rule reports, and the phrases that rules share."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.codes import RULES
from leaklint.domain.sites import Site
from leaklint.evaluations import Evaluation, Trial
from leaklint.findings import Finding, TraceStep

Note = tuple[Site | None, str]


@dataclass
class Leak:
    code: str
    site: Site
    message: str
    help: str
    trace: list[Note]
    lowered: bool = False
    """The damage is smaller than the rule's usual, so an error is a warning."""

    @property
    def calls(self) -> tuple[object, ...]:
        return tuple(call.node for call in self.site.context.calls)

    @property
    def key(self) -> object:
        return self.code, self.site.node, self.calls

    @property
    def uncalled(self) -> str | None:
        """The function that nobody calls, if it takes a trial run of it to see this leak."""
        sites = (self.site, *(site for site, _ in self.trace if site))
        return next(filter(None, (site.context.uncalled for site in sites)), None)

    def finding(self) -> Finding:
        place = self.site.place()
        calls = tuple(call.place() for call in self.site.context.calls)
        steps = dict.fromkeys(calls, "reached through this call")
        for site, message in self.trace:
            if site and (where := site.place()) != place:
                steps[where] = (
                    f"{steps[where]}, and {message}" if where in steps and where not in calls else message
                )
        trace = tuple(TraceStep(where, message) for where, message in steps.items())
        severity = "warning" if self.lowered else RULES[self.code].severity
        return Finding(self.code, severity, self.message, place, trace, self.help, calls)


def held_rows(evaluation: Evaluation) -> str:
    if evaluation.is_fold:
        return "the held-out folds"
    return f"`{evaluation.name}`" if evaluation.name else "the held-out rows"


def split_note(evaluation: Evaluation, after: Site | None = None, what: str = "") -> Note:
    site = evaluation.split_site
    is_late = site and after and site.time > after.time
    return site, f"the rows are split here, after {what}" if is_late else "the rows are split here"


def fit_note(trial: Trial) -> Note:
    if isinstance(trial, Evaluation) and trial.is_export:
        return trial.fit.site, "the training rows leave the program here"
    return trial.fit.site, f"{trial.fit.model} is fitted here"


def judged_note(trial: Trial) -> Note:
    if isinstance(trial, Evaluation) and trial.is_export:
        return trial.site, "the held-out rows leave the program here"
    return (
        trial.judged_at,
        "the model is scored here" if trial.scores else "the held-out rows are predicted here",
    )
