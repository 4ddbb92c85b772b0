"""Hand-written training loops, where a fit is a forward pass, a backward pass and an optimiser's step."""

from __future__ import annotations

from leaklint.engine.domain.marks import Scored, only
from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.values import NONE, Scalar, Tool, Value, marks_of
from leaklint.engine.semantics.calls import Call
from leaklint.engine.semantics.ml.decisions import decide
from leaklint.engine.semantics.ml.library_objects import tuning_marks
from leaklint.engine.semantics.ml.models import fit_model


def backward(call: Call) -> Value:
    record = call.machine.record
    for mark in only(call.marks, Scored):
        score = record.scores[mark.score]
        score.kind = "loss"
        for index in score.predictions:
            prediction = record.predictions[index]
            prediction.trains, prediction.labels = True, score.labels
            if score.rows and contains(prediction.features.rows, score.rows):
                prediction.features = prediction.features.with_rows(score.rows)
            record.backpropagated.append(index)
    return Scalar() if call.facts.many else NONE


def step(call: Call) -> Value:
    """An optimiser's step fits. A scheduler's step that is given a score lets it steer."""
    machine = call.machine
    decide(machine, marks_of(*call.arguments.values), "steer", "the learning rate")
    pending, machine.record.backpropagated = machine.record.backpropagated, []
    settings = tuning_marks(call.receiver) if isinstance(call.receiver, Tool) else frozenset()
    for prediction in (machine.record.predictions[index] for index in pending):
        if isinstance(prediction.model, Tool):
            model, features = prediction.model, prediction.features
            if features.shape != "array":  # the network takes what it needs from a batch
                features = features.with_columns(features.columns.blurred())
            fit_model(machine, model, features, prediction.labels, call.site, more=True, settings=settings)
    return NONE
