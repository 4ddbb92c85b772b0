"""LK403: a feature holds later rows' values."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.marks import Future, only
from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.rows import Rows
from leaklint.engine.evaluations.model import Evaluation
from leaklint.engine.evaluations.study import Study
from leaklint.rules.careless_splits import evidence_for
from leaklint.rules.leak import Leak, fit_note


def check(study: Study) -> Iterator[Leak]:
    for evaluation in study.evaluations:
        # A model that is given a whole sequence at once has its later steps anyway.
        if evaluation.is_export or evaluation.trains_on_sequences:
            continue
        for future in sorted(
            only(evaluation.fit.features.columns.marks, Future), key=lambda mark: mark.site.time
        ):
            if future.window and not _is_split(study, evaluation, future.window):
                continue
            is_along_time = not future.needs_order or evidence_for(study, evaluation, "time")
            labels = evaluation.fit.labels
            is_target = (
                future.may_be_dropped
                and labels
                and any(it.site is future.site for it in only(labels.marks, Future))
            )
            if is_along_time and not is_target and compatible(future.site.guard, evaluation.guard):
                message = f"{future.what} puts later rows' values into the features"
                yield Leak("LK403", future.site, message, future.advice, [fit_note(evaluation)])


def _is_split(study: Study, evaluation: Evaluation, window: Rows) -> bool:
    """Filtering a window of the past is how a backtest does it right."""
    sides = (evaluation.train, evaluation.rows)
    return not evaluation.is_one_example(window) and all(contains(window, side) for side in sides)
