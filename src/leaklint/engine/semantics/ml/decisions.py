"""Acting on scores: picking the best, keeping a model, leaving a loop."""

from __future__ import annotations

from leaklint.engine.domain.marks import (
    BestScoreOf,
    Compared,
    Fitted,
    Marks,
    Predicted,
    Scored,
    Swept,
    Trait,
    has,
    keeping,
    only,
    without,
)
from leaklint.engine.domain.values import Const, Extreme, Scalar, Value, marks_of
from leaklint.engine.record import Decision, DecisionKind
from leaklint.engine.semantics.machine import Machine


def decide(machine: Machine, marks: Marks, kind: DecisionKind, what: str = "") -> None:
    """Note that the program acts on the scores among `marks`, if there are any."""
    if scores := sorted(mark.score for mark in only(marks, Scored)):
        machine.record.decisions.append(Decision(machine.site(), scores, kind, what))


def pick_best(machine: Machine, marks: Marks) -> Value:
    decide(machine, marks, "pick")
    for mark in only(marks, BestScoreOf):
        machine.record.searches[mark.search].only_picks = True
    return Scalar(without(marks, Trait, Scored, Swept))


def note_kept(machine: Machine, value: Value, replaced: Value | None = None) -> None:
    """A value is being stored. Under a test of a score, a candidate that is stored is the winner."""
    if isinstance(value, Extreme) and any(operand is replaced for operand in value.operands):
        decide(machine, value.marks, "best")
    tested = keeping(machine.control, Scored)
    if not tested:
        return
    marks = marks_of(value)
    if Trait.SNAPSHOT in marks:
        decide(machine, tested, "keep")
    elif has(marks, Fitted) or (has(marks, Swept) and not has(marks, Scored)):
        decide(machine, tested, "pick")
    elif replaced is not None and not isinstance(value, Const) and _depends_on(machine, marks, tested):
        decide(machine, tested, "best")


def _depends_on(machine: Machine, marks: Marks, scores: Marks) -> bool:
    scored = {at for mark in only(scores, Scored) for at in machine.record.scores[mark.score].predictions}
    outputs = (mark.prediction for mark in marks if isinstance(mark, Predicted | Compared))
    return bool(marks & scores) or not scored.isdisjoint(outputs)
