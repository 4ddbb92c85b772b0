"""LK301 to LK304: held-out rows make a choice, and then vouch for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from leaklint.engine.domain.marks import Swept, Tuned, Varied, only
from leaklint.engine.domain.rows import Rows
from leaklint.engine.domain.sites import Loop
from leaklint.engine.domain.slicing import moving_spans
from leaklint.engine.evaluations import Evaluation, Study
from leaklint.engine.record import Decision, Score
from leaklint.rules.leak import Leak, fit_note, held_rows, split_note

_USE_VALIDATION = "Choose with validation rows or cross-validation, and score {held} once, at the end."

Consultation = tuple[Score, Evaluation]


def check(study: Study) -> Iterator[Leak]:
    of_test = [
        (score, evaluation)
        for evaluation in study.scored
        if study.is_test_set(evaluation)
        for score in evaluation.scores
        if not study.scores_untouched_rows(evaluation.rows, evaluation.train, after=score.site)
    ]
    of_test.sort(key=lambda pair: pair[0].site.time)
    reported: set[Loop] = set()
    yield from _swept(of_test, reported)
    yield from _decided(study, of_test, reported)
    yield from _searches(study)
    yield from _reused(study)


def _swept(of_test: list[Consultation], reported: set[Loop]) -> Iterator[Leak]:
    for score, evaluation in of_test:
        fit, loops = evaluation.fit, score.site.context.loops
        varied = [
            mark for mark in only(fit.settings | fit.features.columns.marks, Varied) if mark.loop in loops
        ]
        # A loop over targets or data sets poses a new problem on each pass.
        # A forecaster's series is its target.
        problem = evaluation.features.row_marks | (fit.labels or fit.features).columns.marks
        changing = {mark.loop for mark in problem if isinstance(mark, Swept | Varied)}
        varied = [mark for mark in varied if mark.loop not in changing]
        if varied and score.kind == "explicit" and reported.isdisjoint(mark.loop for mark in varied):
            reported.update(mark.loop for mark in varied)
            held, setting = held_rows(evaluation), min(mark.setting for mark in varied)
            message = (
                f"{setting} is varied while the model is scored on {held}, which tunes it on the test set"
            )
            trace = [split_note(evaluation), fit_note(evaluation)]
            yield Leak("LK301", score.site, message, _USE_VALIDATION.format(held=held), trace)


def _decided(study: Study, of_test: list[Consultation], reported: set[Loop]) -> Iterator[Leak]:
    by_score: dict[Score, list[Evaluation]] = defaultdict(list)
    for score, evaluation in of_test:
        by_score[score].append(evaluation)
    done: set[Score] = set()
    for decision in study.record.decisions:
        scores = [study.record.scores[index] for index in decision.scores]
        used = [(score, each) for score in scores for each in by_score.get(score, ())]
        if not used or not done.isdisjoint(scores):
            continue
        score, evaluation = used[0]
        loops = score.site.context.loops
        fit = evaluation.fit
        shared = [loop for loop in loops if loop in fit.site.context.loops]
        trains_on = bool(shared) and fit.continues and fit.born < shared[-1].born
        if decision.kind == "steer" or (trains_on and decision.kind != "pick"):
            done.update(scores)
            yield _steering(decision, score, evaluation)
        elif not trains_on and _has_candidates(decision, used) and reported.isdisjoint(loops):
            done.update(scores)
            reported.update(loops)
            held = held_rows(evaluation)
            trace = [split_note(evaluation), (decision.site, "the best is picked here")]
            message = f"the score on {held} picks the best of several candidates"
            yield Leak("LK301", score.site, message, _USE_VALIDATION.format(held=held), trace)


def _has_candidates(decision: Decision, used: list[Consultation]) -> bool:
    score, evaluation = used[0]
    if score.kind != "explicit":
        return False
    over_rows = {loop for span in moving_spans(evaluation.rows) for loop in span.loops}
    loops = [loop for loop in score.site.context.loops if not loop.over_batches and loop not in over_rows]
    # One model that is scored on changing inputs is being examined, not chosen.
    inputs = evaluation.features.marks
    examined = {mark.loop for mark in inputs if isinstance(mark, Swept | Varied)}.difference(
        evaluation.fit.site.context.loops
    )
    loops = [loop for loop in loops if loop not in examined]
    if decision.kind != "pick":
        loops = [loop for loop in loops if loop in decision.site.context.loops]
    if any(loop.symbolic or loop.passes > 1 for loop in loops):
        return True
    return decision.kind == "pick" and (score.is_curve or len({each.fit for _, each in used}) > 1)


def _steering(decision: Decision, score: Score, evaluation: Evaluation) -> Leak:
    held = held_rows(evaluation)
    effect = {"keep": "picks the checkpoint", "stop": "stops the training"}.get(
        decision.kind, f"drives {decision.what}"
    )
    advice = f"Split validation rows off the training rows for this, and keep {held} for the final score."
    trace = [split_note(evaluation), (decision.site, "the score is acted on here")]
    return Leak(
        "LK302", score.site, f"the score on {held} {effect}, so it is no longer independent", advice, trace
    )


def _searches(study: Study) -> Iterator[Leak]:
    for index, search in enumerate(study.record.searches):
        if study.scores_untouched_rows(search.rows, after=search.site):
            continue
        estimates = [
            (score, each) for each in study.scored for score in each.scores if score.kind == "explicit"
        ]
        again = [
            score
            for score, each in estimates
            if each.is_fold and Tuned(index) in each.fit.settings and study.overlaps(search.rows, each.rows)
        ]
        advice = (
            "Score the winner on rows that the search has not seen, or nest the search in a cross-validation."
        )
        trace = [(search.site, f"{search.name} chooses its settings here")]
        is_all_test = all(study.naming(Rows((part,)))[0] == "test" for part in search.rows.parts)
        if is_all_test and search.rows.steps:
            name = study.naming(search.rows)[1]
            message = f"{search.name} is fitted on `{name}`, so the test set chooses the settings"
            yield Leak("LK301", search.site, message, "Fit the search on the training rows.", [])
        elif again:
            message = f"the winner of {search.name} is cross-validated on the rows that chose it"
            yield Leak("LK303", again[0].site, message, advice, list(trace))
        elif search.score_reads and not estimates:
            message = "`best_score_` is the only estimate, and the search chose the settings that maximise it"
            yield Leak("LK303", search.score_reads[0], message, advice, list(trace))


def _reused(study: Study) -> Iterator[Leak]:
    consultations: dict[Rows, list[Consultation]] = defaultdict(list)
    for evaluation in study.scored:
        if not evaluation.is_fold:
            consultations[Rows(evaluation.rows.parts)].append((evaluation.scores[0], evaluation))
    for uses in consultations.values():
        (first, earliest), *others = sorted(uses, key=lambda pair: pair[0].site.time)
        split = earliest.split_site
        repeats = any(
            not split or loop not in split.context.loops
            for loop in first.site.context.loops
            if loop in earliest.fit.site.context.loops
        )
        second = (
            first
            if repeats
            else next((score for score, each in others if each.fit is not earliest.fit), None)
        )
        if second and not study.scores_untouched_rows(earliest.rows, earliest.train, after=second.site):
            held = held_rows(earliest)
            message = f"this is one of several scores on {held}, and no untouched rows remain"
            advice = "Keep a part of the rows for one final score."
            yield Leak("LK304", second.site, message, advice, [(first.site, "it is first consulted here")])
