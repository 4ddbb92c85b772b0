"""What was checked, and what was not."""

from __future__ import annotations

from leaklint.core.findings import Checked, Unchecked
from leaklint.engine.evaluations.model import Evaluation
from leaklint.engine.evaluations.study import Study
from leaklint.engine.evaluations.way import way_of


def checked(study: Study, *, with_ways: bool) -> list[Checked]:
    """One evaluation for each fit in the code, the most telling if it has several."""
    best: dict[object, Evaluation] = {}
    for evaluation in sorted(study.evaluations, key=lambda each: (not each.scores, each.is_for_tuning)):
        site = evaluation.fit.site
        best.setdefault((site.node, site.context.uncalled), evaluation)
    return [
        Checked(
            each.fit.site.place(),
            None if each.is_export else each.fit.model,
            each.split_kind,
            each.name,
            bool(each.scores),
            way_of(each) if with_ways else (),
            each.fit.site.context.uncalled,
        )
        for each in best.values()
    ]


def unchecked(study: Study) -> list[Unchecked]:
    evaluated = {evaluation.fit.site.node for evaluation in study.evaluations}
    fits = {fit.site.node: fit for fit in study.record.fits if fit.features.rows.is_from("opaque")}
    return [
        Unchecked(
            fit.site.place(),
            "lost-rows",
            f"{fit.model} is trained here on rows whose origin leaklint lost",
            fit.site.context.uncalled,
        )
        for node, fit in fits.items()
        if node not in evaluated
    ]
