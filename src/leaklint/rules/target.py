"""LK601 and LK602: the target is among the features."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.marks import From, Future, Predicted, Trait, has, only
from leaklint.engine.evaluations import Study
from leaklint.engine.record import Fit
from leaklint.rules.leak import Leak


def check(study: Study) -> Iterator[Leak]:
    reported: set[object] = set()
    for fit in study.record.fits:
        target = _target(fit)
        if not target:
            continue
        shown = "the target" if target.startswith("{") else f"the target `{target}`"
        cause = (target, frozenset(fit.features.rows.sources), fit.site.context.uncalled)
        if _holds_target(fit, target) and not fit.names_its_label and cause not in reported:
            reported.add(cause)
            message = f"{shown} is still among the features of {fit.model}"
            yield Leak("LK601", fit.site, message, f"Drop {shown} from the features before the fit.", [])
        if fit.labels and has(fit.labels.columns.marks, Future):
            continue  # the column once held this row's values, and a feature of its later ones is LK403
        for mark in only(fit.features.columns.marks, From):
            if mark.column == target and mark.site and compatible(mark.site.guard, fit.site.guard):
                message = f"this feature is computed from {shown} of the same row"
                advice = "Drop the feature, or compute it only from what is known at prediction time."
                yield Leak(
                    "LK602", mark.site, message, advice, [(fit.site, f"{fit.model} is fitted on it here")]
                )


def _holds_target(fit: Fit, target: str) -> bool:
    columns = fit.features.columns
    if not columns.surely_holds(target):
        return False
    if target in columns.known:
        return not has(columns.known[target].marks, Predicted)  # a stack's input under the target's name
    # A file's unnamed columns include only those that it came with.
    is_named_by_code = fit.labels and fit.labels.columns.marks & {Trait.APPENDED, Trait.RENAMED}
    return target in columns.names or not is_named_by_code


def _target(fit: Fit) -> str | None:
    """The name of the labels' column, if they are the very rows that the features are."""
    labels = fit.labels
    if not labels or not fit.predictive or labels.rows.parts != fit.features.rows.parts:
        return None
    return labels.name
