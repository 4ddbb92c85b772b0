"""LK104: a transformer, a statistic or an alarm level is fitted on held-out rows alone."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.catalog.words import role_in
from leaklint.engine.domain.relations import contains
from leaklint.engine.evaluations.study import Study
from leaklint.rules.leak import Leak, held_rows, judged_note
from leaklint.rules.preprocessing.learned_step import LearnedStep, mistakes


def check(study: Study) -> Iterator[Leak]:
    for mistake in mistakes(study, _fires, in_tuning_too=True):
        step = mistake.step
        verb = "computed" if step.is_hand_written else "fitted"
        refit = f"Fit {step.name} on the training rows, and only call `transform` on {step.held_out}."
        message = f"{step.name} is {verb} on {step.held_out} alone, apart from the training rows"
        yield mistake.leak("LK104", message, None if step.is_hand_written else refit)
    yield from _alarm_levels(study)


def _fires(step: LearnedStep) -> bool:
    changes_values = not step.is_hand_written or step.mark.use in ("fill", "scale", "bin")
    is_in_features = step.mark in step.evaluation.features.columns.marks
    return (
        changes_values
        and is_in_features
        and not step.uses_labels
        and step.spared_training_rows
        and role_in(step.evaluation.name or "") != "train"  # another task's history, in transfer learning
        and not _only_probes(step)
        and not (step.evaluation.is_export and not step.evaluation.role)  # any two saved arrays are apart
    )


def _only_probes(step: LearnedStep) -> bool:
    """The model has predicted the held-out rows as they are, and is now shown changed ones to explain it."""
    own = step.evaluation
    earlier = (
        each
        for each in step.study.evaluations
        if each.fit is own.fit and each.site.time < step.learning.site.time
    )
    return step.is_hand_written and not own.scores and any(contains(each.rows, own.rows) for each in earlier)


def _alarm_levels(study: Study) -> Iterator[Leak]:
    for level in dict.fromkeys(study.record.alarm_levels):
        sites = {study.record.predictions[index].site for index in level.predictions}
        for evaluation in study.evaluations:
            # With a supervised model, a quantile of the predictions is how a lift or a top decile is defined.
            finds_anomalies = evaluation.fit.labels is None or evaluation.fit.reconstructs
            if evaluation.site in sites and finds_anomalies and study.is_test_set(evaluation):
                held = held_rows(evaluation)
                message = f"the alarm level is a quantile of the anomaly scores of {held}"
                advice = f"Set the level on training or validation rows, and only apply it to {held}."
                yield Leak("LK104", level.site, message, advice, [judged_note(evaluation)])
