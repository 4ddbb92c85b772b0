"""LK403 and LK404: the model sees the future."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.marks import Future, only
from leaklint.engine.domain.relations import precedes
from leaklint.engine.domain.rows import Span, Where
from leaklint.engine.evaluations import Evaluation, Study
from leaklint.rules.leak import Leak, fit_note, held_rows, judged_note, split_note
from leaklint.rules.splits import evidence_for


def check(study: Study) -> Iterator[Leak]:
    for evaluation in study.evaluations:
        # A model that is given a whole sequence at once has its later steps anyway.
        if not evaluation.is_export and not evaluation.trains_on_sequences:
            yield from _future_features(study, evaluation)
        if evaluation.scores and _trains_on_later_rows(evaluation):
            held = held_rows(evaluation)
            message = f"{evaluation.fit.model} is trained on rows that are later than {held}"
            trace = [split_note(evaluation), judged_note(evaluation)]
            yield Leak(
                "LK404",
                evaluation.fit.site,
                message,
                "Train on the earlier rows, and score on the later ones.",
                trace,
            )


def _future_features(study: Study, evaluation: Evaluation) -> Iterator[Leak]:
    for future in sorted(
        only(evaluation.fit.features.columns.marks, Future), key=lambda mark: mark.site.time
    ):
        if compatible(future.site.guard, evaluation.guard) and (
            not future.needs_order or evidence_for(study, evaluation, "time")
        ):
            advice = (
                "Fill forward instead."
                if future.needs_order
                else "Build features from the current and earlier rows only."
            )
            message = f"{future.what} puts later rows' values into the features"
            yield Leak("LK403", future.site, message, advice, [fit_note(evaluation)])


def _trains_on_later_rows(evaluation: Evaluation) -> bool:
    train, held = evaluation.separation
    if isinstance(train, Span) and isinstance(held, Span) and not (train.loops or held.loops):
        order = train.frame.order.kind
        return (order == "oldest first" and precedes(held, train)) or (
            order == "newest first" and precedes(train, held)
        )
    if (
        isinstance(train, Where)
        and isinstance(held, Where)
        and train.on_time
        and len(evaluation.train.pieces) < 2
    ):
        return train.operator.startswith(">") and held.operator.startswith("<")
    return False
