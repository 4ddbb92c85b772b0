"""LK401, LK402, LK501 and LK502: a split ignores the order or the groups of its rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.marks import Evidence, only
from leaklint.engine.domain.relations import related
from leaklint.engine.domain.rows import Outside, Side, Span
from leaklint.engine.evaluations import Evaluation, Study
from leaklint.rules.leak import Leak, judged_note


def evidence_for(study: Study, evaluation: Evaluation, kind: str) -> Evidence | None:
    """The best sign that the model's rows are ordered in time, or come in groups."""
    fit = evaluation.fit
    if evaluation.trains_on_sequences:
        return None  # the order and the groups lie within each row
    carried = only(fit.features.marks | (fit.labels.marks if fit.labels else frozenset()), Evidence)
    found = [
        evidence
        for evidence in (*carried, *study.record.evidence)
        if evidence.kind == kind
        and related(evidence.rows, evaluation.train)
        and compatible(evidence.site.guard, evaluation.guard)
    ]
    return min(found, key=lambda evidence: (not evidence.strong, evidence.site.time), default=None)


def manner(evaluation: Evaluation) -> str | None:
    """ "random" or "folds", if the split pays no heed to what is in the rows."""
    split = evaluation.split
    if split and split.kind in ("random", "folds"):
        return "random" if split.parent.order.kind == "shuffled" else split.kind
    spans = (step for step in evaluation.separation if isinstance(step, Span))
    return "random" if any(span.frame.order.kind == "shuffled" for span in spans) else None


def _identity(evaluation: Evaluation) -> object:
    step = evaluation.separation.first
    step = step.steps[-1] if isinstance(step, Outside) else step
    return evaluation.split or (step.frame if isinstance(step, Span) else step)


def check(study: Study) -> Iterator[Leak]:
    ignored = {each.split for each in study.record.ignored_groups}
    for each in study.record.ignored_groups:
        message = f"{each.splitter} ignores `groups`, so one group's rows land on both sides"
        yield Leak(
            "LK502", each.site, message, "Use GroupKFold, StratifiedGroupKFold or GroupShuffleSplit.", []
        )
    by_split: dict[object, list[Evaluation]] = defaultdict(list)
    for evaluation in study.evaluations:
        if manner(evaluation) and evaluation.split_site:
            by_split[_identity(evaluation)].append(evaluation)
    leaks = {
        split: (leak, evaluation)
        for split, evaluations in by_split.items()
        for evaluation in reversed(evaluations)
        if (
            leak := _out_of_time(study, evaluation)
            or (split not in ignored and _across_groups(study, evaluation))
        )
    }
    for split, (leak, evaluation) in leaks.items():
        outer = {
            s.split if isinstance(s, Side) else s.frame
            for s in evaluation.rows.steps
            if isinstance(s, Side | Span)
        }
        outer &= {
            s.split if isinstance(s, Side) else s.frame
            for s in evaluation.train.steps
            if isinstance(s, Side | Span)
        }
        # Once an outer split has mixed the rows, mending it is the one thing to do.
        if not any(other in leaks for other in outer - {split}):
            yield leak


def _out_of_time(study: Study, evaluation: Evaluation) -> Leak | None:
    evidence, site = evidence_for(study, evaluation, "time"), evaluation.split_site
    if not evidence or not site:
        return None
    trace = [(evidence.site, evidence.what), judged_note(evaluation)]
    if manner(evaluation) == "folds":
        message = (
            "time-ordered rows go into plain k-fold, which trains on later folds to predict earlier ones"
        )
        return Leak("LK402", site, message, "Use `TimeSeriesSplit`.", trace)
    only_tuning = evaluation.is_for_tuning and study.scores_untouched_rows(evaluation.train, evaluation.rows)
    advice = (
        "Use `TimeSeriesSplit`."
        if evaluation.is_fold
        else "Hold out the latest rows, for example with `shuffle=False`."
    )
    message = "time-ordered rows are split at random, so the model trains on the future of its held-out rows"
    return Leak("LK401", site, message, advice, trace, only_tuning or not evidence.strong)


def _across_groups(study: Study, evaluation: Evaluation) -> Leak | None:
    evidence, site = evidence_for(study, evaluation, "group"), evaluation.split_site
    if not evidence or not site:
        return None
    entity = f"one `{evidence.key}`" if evidence.key else "one group"
    splitter = "GroupKFold" if evaluation.is_fold else "GroupShuffleSplit"
    advice = f"Split by {f'`{evidence.key}`' if evidence.key else 'group'}, for example with `{splitter}`."
    trace = [(evidence.site, evidence.what), judged_note(evaluation)]
    return Leak("LK501", site, f"rows of {entity} can land on both sides of this split", advice, trace)
