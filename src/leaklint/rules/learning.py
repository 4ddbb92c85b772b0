"""LK101 to LK104: something is learned from held-out rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from leaklint.catalog.words import is_identifier
from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.marks import Learned, Learning, only
from leaklint.engine.domain.rows import Rows, Where
from leaklint.engine.evaluations import Evaluation, Study
from leaklint.rules.leak import Leak, held_rows, judged_note, split_note


def check(study: Study) -> Iterator[Leak]:
    affected: dict[tuple[str, Learning], list[Evaluation]] = defaultdict(list)
    for evaluation in study.evaluations:
        for mark, in_training in _learned(study, evaluation):
            if code := _code(study, mark, evaluation, in_training):
                affected[code, mark.learning].append(evaluation)
    reported: set[tuple[str, Learning]] = set()
    for (code, learning), evaluations in sorted(affected.items(), key=lambda item: item[0][1].site.time):
        only_tuning = all(each.is_for_tuning for each in evaluations) and study.scores_untouched_rows(
            learning.rows
        )
        cause = (code, study.record.cause_of(learning))
        if cause not in reported and not (only_tuning and code in ("LK101", "LK103")):
            reported.add(cause)
            worst = min(
                evaluations,
                key=lambda each: (
                    bool(each.site.context.uncalled),
                    code == "LK102" and not each.scores,  # rows that get no score may have no labels
                    each.is_for_tuning,
                    not each.scores,
                ),
            )
            yield _leak(code, learning, worst, only_tuning)


def _learned(study: Study, evaluation: Evaluation) -> Iterator[tuple[Learned, bool]]:
    """What the model's inputs have learned, and whether each was among its training inputs."""
    fit = evaluation.fit
    training = set(only(fit.features.marks, Learned))
    if fit.labels:
        # A statistic that only draws the line between classes defines the task.
        training.update(only(fit.labels.row_marks, Learned))
        training.update(
            mark
            for mark in only(fit.labels.columns.marks, Learned)
            if mark.use in ("fill", "scale") or not mark.learning.is_hand_written
        )
    training = {mark for mark in training if _reaches(study, mark, evaluation.train)}
    held = (
        mark for mark in only(evaluation.features.marks, Learned) if _reaches(study, mark, evaluation.rows)
    )
    for mark in training.union(held):
        if compatible(evaluation.guard, mark.guard | mark.learning.site.guard):
            yield mark, mark in training


def _reaches(study: Study, mark: Learned, rows: Rows) -> bool:
    return mark.only_on is None or study.overlaps(mark.only_on, rows)


def _code(study: Study, mark: Learned, evaluation: Evaluation, in_training: bool) -> str | None:
    learning = mark.learning
    shared = frozenset(evaluation.train.steps)
    if not study.overlaps(learning.rows, evaluation.rows, ignoring=shared) or _stays_in_group(
        learning, evaluation
    ):
        return None
    step = evaluation.separation.first
    if mark.use == "filter" and isinstance(step, Where) and step.subject in mark.about:
        return None  # it only says where the rows are split
    if _uses_labels(mark, evaluation):
        return "LK102"
    if study.overlaps(learning.rows, evaluation.train, ignoring=frozenset(evaluation.rows.steps)):
        if learning.is_hand_written:
            return "LK103"
        return "LK101" if in_training and learning.kind == "features" else None
    if not study.separation(learning.rows, evaluation.train):
        return None
    if learning.is_hand_written and mark.use not in ("fill", "scale", "bin"):
        return None
    return "LK104" if mark in evaluation.features.columns.marks else None


def _uses_labels(mark: Learned, evaluation: Evaluation) -> bool:
    learning, targets = mark.learning, evaluation.fit.targets
    if not learning.is_hand_written:
        return learning.kind == "labels"
    labels = evaluation.fit.labels
    is_of_target = bool(mark.about & targets) and not (labels and mark in labels.columns.marks)
    if mark.use == "filter":
        return False
    if is_of_target and (learning.kind == "correlation" or learning.by):
        return True
    tested = {
        step.subject for step in learning.rows.steps if isinstance(step, Where) and step.operator == "=="
    }
    tested -= {step.subject for step in evaluation.rows.steps if isinstance(step, Where)}
    return bool(targets.intersection(learning.by) or targets & tested)


def _stays_in_group(learning: Learning, evaluation: Evaluation) -> bool:
    """A statistic within each entity cannot cross a split that keeps entities whole."""
    split, step = evaluation.split, evaluation.separation.first
    if evaluation.trains_on_sequences and any(map(is_identifier, learning.by)):
        return True
    if split and split.kind == "group":
        return bool(learning.by) and (split.group_key is None or split.group_key in learning.by)
    return isinstance(step, Where) and step.subject in learning.by


def _leak(code: str, learning: Learning, evaluation: Evaluation, only_tuning: bool) -> Leak:
    held, by_hand = held_rows(evaluation), learning.is_hand_written
    what = f"`{learning.what}`" if by_hand or learning.what.islower() else learning.what
    is_before = evaluation.split_site and evaluation.split_site.time > learning.site.time
    rows = f"rows that later become {held}" if is_before else held
    if by_hand:
        advice = f"Compute {what} on the training rows only, and apply that result to {held}."
    elif evaluation.is_fold:
        advice = f"Put {what} in a Pipeline with the model, so that each fold fits its own."
    else:
        advice = f"Split first, or put {what} in a Pipeline with the model."
    if code == "LK102":
        message = f"{what} learns from the labels of {rows}"
    elif code == "LK104":
        message = (
            f"{what} is {'computed' if by_hand else 'fitted'} on {held} alone, apart from the training rows"
        )
        advice = (
            advice if by_hand else f"Fit {what} on the training rows, and only call `transform` on {held}."
        )
    else:
        message = (
            f"{what} {'is computed over' if by_hand else 'learns from'} {rows}, along with the training rows"
        )
    site = learning.site.whole_statement() if code == "LK103" else learning.site
    trace = [
        split_note(evaluation, learning.site, "the statistic" if by_hand else "the fit"),
        judged_note(evaluation),
    ]
    return Leak(code, site, message, advice, trace, only_tuning)
