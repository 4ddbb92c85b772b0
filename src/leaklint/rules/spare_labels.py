"""Held-out labels that the program uses in a way that was not followed, which may well be a score.

LK203 and LK303 claim that a model has no honest score, so they ask first.
"""

from __future__ import annotations

from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import Frame
from leaklint.engine.evaluations.study import Study
from leaklint.engine.record import Fit


def may_be_scored_unseen(study: Study, fit: Fit) -> bool:
    train, labels = fit.features.rows, fit.labels
    return labels is not None and any(
        time > fit.site.time
        and table.rows.sources == train.sources
        and _holds(table, labels)
        and study.separation(train, table.rows)
        for table, time in study.shared(_last_unexplained_reads)
    )


def _holds(table: Table, labels: Table) -> bool:
    if table.shape == "frame" and labels.name:
        return table.columns.get(labels.name).sure and labels.name not in table.columns.dropped
    return table.name == labels.name if labels.name else table.columns is labels.columns


def _last_unexplained_reads(study: Study) -> list[tuple[Table, int]]:
    """The parts of tables that statements read, other than to fit or to give a score that was followed."""
    record = study.record
    explained = {score.site.statement for use in study.model_uses for score in use.scores}
    explained.update(fit.site.statement for fit in record.fits)
    predicting = {prediction.site.statement for prediction in record.predictions}
    last: dict[object, tuple[Table, int]] = {}
    for read in record.reads:
        if isinstance(read.value, Frame) and read.execution and read.rows and read.rows.steps:
            table, statement = read.value.content, read.execution.site.statement
            if statement not in explained and not (table.shape == "frame" and statement in predicting):
                last[table.rows, id(table.columns)] = table, read.time
    return list(last.values())
