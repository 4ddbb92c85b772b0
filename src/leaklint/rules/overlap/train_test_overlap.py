"""LK202: a model is scored on held-out rows that it was fitted on."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.rows import Side, Span, Subset, Where
from leaklint.engine.evaluations.model import Trial
from leaklint.engine.evaluations.study import Study
from leaklint.rules.leak import Leak, judged_note, split_note


def check(study: Study) -> Iterator[Leak]:
    yield from (_overlap(study, trial) for trial in study.shared(scored_on_fitted_rows))
    yield from _kept_across_folds(study)


def scored_on_fitted_rows(study: Study) -> list[Trial]:
    return [
        trial
        for trial in study.trials
        if trial.scores
        and trial.fit.labels
        and not _is_watched_series(trial)
        and not study.separation(trial.train, trial.rows)
        and _rows_are_exact(trial)
        and _is_held_out_side(study, trial)
        and study.overlaps(trial.train, trial.rows)
    ]


def _is_watched_series(trial: Trial) -> bool:
    """The series that a forecaster watches starts early, to give its first forecast a history."""
    return not trial.fit.predictive and all(score.kind != "explicit" for score in trial.scores)


def _rows_are_exact(trial: Trial) -> bool:
    """Windows share their history on purpose, and what unknown code made may be any rows."""
    for step in (*trial.rows.steps, *trial.train.steps):
        if (isinstance(step, Span | Where) and step.windowed) or (isinstance(step, Span) and step.loops):
            return False
    return trial.is_proven


def _is_held_out_side(study: Study, trial: Trial) -> bool:
    role = study.naming(trial.rows)[0]
    named = [
        wider
        for part in trial.rows.parts
        for wider, naming in study.record.names_along(part)
        if naming.role == role
    ]
    # A model that lives within one whole file, whatever that is called, has no held-out side.
    is_a_part = (
        any(not isinstance(step, Subset) or step.opaque for wider in named for step in wider.steps)
        or not trial.train.sources <= trial.rows.sources
    )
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
        fit, folds, split = evaluation.fit, evaluation.fold_loop, evaluation.split
        goes_on = (
            folds and fit.continues and fit.born < folds.born and fit.born not in study.record.maybe_reset
        )
        if goes_on and not (split and split.kind == "time"):
            message = f"{fit.model} goes on training from fold to fold, so it has seen the rows that score it"
            trace = [split_note(evaluation), judged_note(evaluation)]
            yield Leak("LK202", fit.site, message, "Make a new model inside the loop, for each fold.", trace)
