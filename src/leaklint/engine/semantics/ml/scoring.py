"""Where predictions meet their labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from leaklint.engine.domain.marks import (
    Compared,
    Marks,
    Predicted,
    Scored,
    Swept,
    Varied,
    has,
    keeping,
    only,
    without,
)
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import Scalar, Seq, Value, marks_of
from leaklint.engine.record import Score
from leaklint.engine.semantics.calls import Call
from leaklint.engine.semantics.coercion import as_table, known_table
from leaklint.engine.semantics.machine import Machine

ScoreKind = Literal["explicit", "logged", "search", "loss"]


def record_score(
    machine: Machine,
    marks: Marks,
    labels: Table | None,
    site: Site,
    kind: ScoreKind = "explicit",
    curve: bool = False,
) -> Scalar:
    """Note a score of the predictions among `marks`."""
    predictions = sorted({mark.prediction for mark in marks if isinstance(mark, Predicted | Compared)})
    record = machine.record
    if not predictions:
        if labels:
            record.escaped_rows.append((site, labels.rows))
        return Scalar(keeping(marks, Scored, Swept))
    record.scores.append(Score(site, predictions, labels, kind, curve))
    return Scalar(frozenset([Scored(len(record.scores) - 1)]))


def score_values(machine: Machine, values: Sequence[Value], site: Site, *, curve: bool = False) -> Value:
    """A metric of predictions and labels, which users pass in either order."""
    unpredicted = [value for value in values if not only(marks_of(value), Predicted)]
    if len(values) > 1 and not unpredicted:
        # Both columns may come from one table. Otherwise two models are set against each other.
        predictions = [keeping(marks_of(value), Predicted) for value in values]
        if len(set(predictions)) > 1:
            return Scalar()
    labels = next(filter(None, map(as_table, unpredicted)), None)
    score = record_score(machine, marks_of(*values), labels, site, curve=curve)
    predicted = [table for value in values if value not in unpredicted and (table := known_table(value))]
    if predicted and has(score.marks, Scored):
        machine.record.scores[-1].rows = predicted[0].rows
    return Seq.of(score, score, Scalar()) if curve else score  # the thresholds are not scores


def metric(call: Call) -> Value:
    named = [value for role in ("labels", "predictions") if (value := call.get(role))]
    values = named if len(named) == 2 else (call.arguments.positional + named)[:2]
    scores = call.machine.record.scores
    earlier = len(scores)
    result = score_values(call.machine, values, call.site, curve=call.facts.curve)
    for score in scores[earlier:]:
        score.metric = call.receiver or call.name
    return result


def note_comparison(machine: Machine, result: Table, left: Table, right: Table) -> Table:
    """If one side is predictions and the other their labels, the result is their errors."""
    predicted, other = (left, right) if only(left.columns.marks, Predicted) else (right, left)
    predictions = only(predicted.columns.marks, Predicted)
    if not predictions or only(other.columns.marks, Predicted) or other.is_summary:
        return result
    record = machine.record
    fits = [
        record.fits[fitted.fit] for mark in predictions for fitted in record.predictions[mark.prediction].fits
    ]
    if other.name and fits and all(fit.targets and other.name not in fit.targets for fit in fits):
        return result
    for mark in predictions:
        record.predictions[mark.prediction].labels = other
    compared = frozenset(Compared(mark.prediction) for mark in predictions)
    columns = result.columns.mapped(lambda c: c._replace(marks=without(c.marks, Predicted) | compared))
    return result._replace(columns=columns)


def summed_up(machine: Machine, marks: Marks) -> Scalar | None:
    """The score that reducing these errors to one number gives, if they are errors."""
    compared = only(marks, Compared)
    if not compared:
        return None
    labels = machine.record.predictions[max(mark.prediction for mark in compared)].labels
    score = record_score(machine, frozenset(compared), labels, machine.site())
    return Scalar(score.marks | keeping(marks, Scored, Varied))
