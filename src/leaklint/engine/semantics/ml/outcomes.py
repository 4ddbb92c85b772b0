"""What a function that evaluates a network returns, where the arithmetic inside it was not followed."""

from __future__ import annotations

from leaklint.catalog.words import mentions, role_in
from leaklint.engine.domain.marks import Compared, Marks, Predicted, Scored, has
from leaklint.engine.domain.values import Entries, Frame, Map, Scalar, Seq, Value, marks_of, resolved
from leaklint.engine.semantics.coercion import holds_data, is_blank
from leaklint.engine.semantics.machine import Machine
from leaklint.engine.semantics.ml.scoring import network_outputs


def as_outcome(machine: Machine, result: Value, name: str, first: int) -> Value:
    """The numbers in the result depend on the predictions from `first` on, if all are for one set of rows."""
    made = dict(enumerate(machine.record.predictions[first:], first))
    is_evaluation = mentions(name, "scores") or role_in(name) in ("test", "validation")
    if not is_evaluation or any(each.trains for each in made.values()):
        return result
    if len({each.features.rows.parts for each in made.values()}) > 1:
        return result
    outputs = network_outputs(machine, frozenset([Predicted(max(made))]))
    return _depending(result, outputs) if outputs else result


def _depending(value: Value, outputs: Marks, depth: int = 0) -> Value:
    if not depth and isinstance(value, Seq) and value.content.is_complete:
        return Seq.of(*(_depending(item, outputs, 1) for item in value.content.known))
    if not depth and isinstance(value, Map) and not value.content.more:
        return Map(Entries({key: _depending(item, outputs, 1) for key, item in value.content.known.items()}))
    number = resolved(value)
    is_tally = isinstance(number, Frame) and is_blank(number.content) and number.content.shape != "index"
    is_number = type(number) is Scalar and not number.text and not number.condition
    if (is_tally or (is_number and not holds_data(number))) and not has(
        marks_of(number), Scored, Predicted, Compared
    ):
        return Scalar(marks_of(number) | outputs)
    return value
