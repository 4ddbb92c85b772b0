"""LK201 to LK204: the same rows are on both sides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from leaklint.engine.domain.marks import KeptTogether
from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.rows import Copies, Rows, Side, Span, Step, Subset
from leaklint.engine.evaluations import Evaluation, Study, Trial
from leaklint.rules.leak import Leak, fit_note, held_rows, judged_note, split_note


def check(study: Study) -> Iterator[Leak]:
    yield from _resampled_before_split(study)
    yield from _resampled_test(study)
    overlapping = [trial for trial in study.trials if _is_scored_on_fitted_rows(study, trial)]
    yield from (_overlap(study, trial) for trial in overlapping)
    yield from _kept_across_folds(study)
    yield from _scored_on_train(study, {trial.fit.model for trial in overlapping})


def _copies_before(rows: Rows, step: Step | None) -> set[Copies]:
    parts = (part.steps[: part.steps.index(step)] for part in rows.parts if step in part.steps)
    copies: set[Copies] = set()
    for steps in parts:
        cleaned = [
            index for index, each in enumerate(steps) if isinstance(each, Subset) and each.without_copies
        ]
        copies.update(each for each in steps[max(cleaned, default=0) :] if isinstance(each, Copies))
    return {each for each in copies if _repeats_rows(each, rows)}


def _repeats_rows(copies: Copies, rows: Rows) -> bool:
    """Copies that were cut off from their originals again repeat nothing."""
    sources = {part.source for part in rows.parts if copies in part.steps}
    originals = (part for part in rows.parts if part.source in sources and copies not in part.steps)
    return not copies.beside_originals or any(originals)


def _resampled_before_split(study: Study) -> Iterator[Leak]:
    affected: dict[Copies, list[Evaluation]] = defaultdict(list)
    for evaluation in study.evaluations:
        step, split = evaluation.separation.first, evaluation.split
        # A split by a column's value, by entity or after a sort keeps a row and its copies together.
        if (
            split.kind != "group"
            if split
            else isinstance(step, Span) and step.frame.order.kind in ("stored", "shuffled")
        ):
            copied = _copies_before(evaluation.train, step) | _copies_before(
                evaluation.rows, evaluation.separation.second
            )
            for copies in copied:
                if (
                    KeptTogether(copies)
                    not in evaluation.features.row_marks | evaluation.fit.features.row_marks
                ):
                    affected[copies].append(evaluation)
    for copies, evaluations in affected.items():
        worst = min(evaluations, key=lambda each: each.is_for_tuning)
        held = held_rows(worst)
        effect = (
            f"copies of training rows end up in {held}"
            if copies.adds_rows
            else f"it sees the labels of {held}"
        )
        advice = "Split first, and resample only the training rows."
        if worst.is_fold:
            advice = "Resample inside each fold, for example in imbalanced-learn's Pipeline."
        lowered = worst.is_for_tuning and study.scores_untouched_rows(worst.train, worst.rows)
        trace = [split_note(worst, copies.site, "the resampling"), judged_note(worst)]
        yield Leak(
            "LK201", copies.site, f"{copies.what} comes before the split, so {effect}", advice, trace, lowered
        )


def _resampled_test(study: Study) -> Iterator[Leak]:
    for evaluation in study.scored:
        earlier = _copies_before(evaluation.rows, evaluation.separation.second).union(evaluation.train.steps)
        for step in evaluation.features.rows.steps:
            if (
                isinstance(step, Copies)
                and step.adds_rows
                and step not in earlier
                and _repeats_rows(step, evaluation.features.rows)
            ):
                is_bootstrap = any(
                    loop not in evaluation.fit.site.context.loops for loop in step.site.context.loops
                )
                if not is_bootstrap and step != evaluation.separation.second:
                    held = held_rows(evaluation)
                    message = f"{step.what} changes {held}, so the score is not about real rows"
                    advice = "Resample only the training rows, and score the held-out rows as they are."
                    yield Leak(
                        "LK204", step.site, message, advice, [split_note(evaluation), judged_note(evaluation)]
                    )


def _is_scored_on_fitted_rows(study: Study, trial: Trial) -> bool:
    if not trial.scores or not trial.fit.labels or study.separation(trial.train, trial.rows):
        return False
    if any(
        isinstance(step, Span) and (step.windowed or step.loops)
        for step in (*trial.rows.steps, *trial.train.steps)
    ):
        return False
    return _is_held_out_side(study, trial) and study.overlaps(trial.train, trial.rows)


def _is_held_out_side(study: Study, trial: Trial) -> bool:
    role = study.naming(trial.rows)[0]
    named = [
        wider
        for part in trial.rows.parts
        for wider, naming in study.record.names_along(part)
        if naming.role == role
    ]
    # A model that lives within one whole file, whatever that is called, has no held-out side.
    is_a_part = any(wider.steps for wider in named) or not trial.train.sources <= trial.rows.sources
    if role or (len(trial.rows.parts) > 1 and contains(trial.rows, trial.train)):
        return role in ("test", "validation") and is_a_part and not _is_whole_again(trial)
    sides = [step for step in trial.rows.steps if isinstance(step, Side)]
    return bool(sides) and sides[-1].index > 0 and sides[-1] not in trial.train.steps


def _is_whole_again(trial: Trial) -> bool:
    """Training and held-out rows that are stacked and scored together are no held-out side."""
    return len(trial.rows.pieces) > 1 and any(contains(trial.train, piece) for piece in trial.rows.pieces)


def _overlap(study: Study, trial: Trial) -> Leak:
    name = study.naming(trial.rows)[1]
    held = f"`{name}`" if name else "the held-out rows"
    sites = [step.site for step in trial.rows.steps if isinstance(step, Side | Span)]
    message = f"{trial.fit.model} is fitted on rows of {held}, and then scored on them"
    trace = [(sites[-1] if sites else None, "the rows are split here"), judged_note(trial)]
    return Leak("LK202", trial.fit.site, message, f"Fit only on rows that are not in {held}.", trace)


def _kept_across_folds(study: Study) -> Iterator[Leak]:
    for evaluation in study.scored:
        fit, split = evaluation.fit, evaluation.split_site
        if not (evaluation.is_fold and fit.continues and split) or fit.born in study.record.maybe_reset:
            continue
        folds = next((loop for loop in fit.site.context.loops if loop.born > split.time), None)
        if folds and fit.born < folds.born and evaluation.split and evaluation.split.kind != "time":
            message = f"{fit.model} goes on training from fold to fold, so it has seen the rows that score it"
            trace = [split_note(evaluation), judged_note(evaluation)]
            yield Leak("LK202", fit.site, message, "Make a new model inside the loop, for each fold.", trace)


def _scored_on_train(study: Study, excused: set[str]) -> Iterator[Leak]:
    record = study.record
    on_train = [trial for trial in study.trials if trial.scores and contains(trial.train, trial.rows)]
    others = set(study.trials).difference(on_train)
    excused = excused | record.cross_validated | {trial.fit.model for trial in others if trial.scores}
    excused |= {record.fits[index].model for index in record.escaped_fits}
    losses = {score.metric for score in record.scores if score.kind == "loss"} - {None}
    reported: set[int] = set()
    for trial in on_train:
        fit = trial.fit
        scores = [score for score in trial.scores if score.kind == "explicit" and score.metric not in losses]
        reconstructs = fit.labels is not None and fit.labels is fit.features
        if (
            scores
            and fit.predictive
            and not reconstructs
            and fit.model not in excused
            and fit.born not in reported
        ):
            reported.add(fit.born)
            message = f"{fit.model} is scored only on the rows that it was fitted on"
            advice = "Score it on held-out rows, or with `cross_val_score`."
            yield Leak("LK203", scores[0].site, message, advice, [fit_note(trial)])
