"""The way that an evaluation's rows take: source, steps, split, fit and score."""

from __future__ import annotations

from typing import Literal

from leaklint.core.findings import WayStep
from leaklint.engine.domain.sites import Site
from leaklint.engine.evaluations.model import Evaluation


def way_of(evaluation: Evaluation) -> tuple[WayStep, ...]:
    train, held = evaluation.train.sources, evaluation.rows.sources
    stops = [
        _stop("source", _side(source in train, source in held), source.kind, source.site)
        for source in sorted(train | held, key=lambda source: source.born)
    ]
    if split := evaluation.split_site:
        stops.append(_stop("split", "both", evaluation.split_kind, split))
    stops.append(_stop("fit", "train", evaluation.fit.model, evaluation.fit.site))
    last = evaluation.judged_at
    stops.append(_stop("score" if evaluation.scores else "predict", "held", evaluation.name or "", last))
    return tuple(stops)


def _side(in_train: bool, in_held: bool) -> Literal["both", "train", "held"]:
    return "both" if in_train and in_held else "train" if in_train else "held"


def _stop(
    kind: Literal["source", "split", "fit", "predict", "score"],
    side: Literal["both", "train", "held"],
    label: str,
    site: Site | None,
) -> WayStep:
    return WayStep(kind, side, label, site.place() if site else None)
