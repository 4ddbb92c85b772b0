"""Acting on scores: picking the best, keeping a model, leaving a loop."""

from __future__ import annotations

from typing import Literal

from leaklint.engine.domain.marks import Fitted, Marks, Scored, Swept, Trait, has, only, without
from leaklint.engine.domain.values import Scalar, Value, marks_of
from leaklint.engine.record import Decision
from leaklint.engine.semantics.machine import Machine


def decide(
    machine: Machine, marks: Marks, kind: Literal["pick", "keep", "stop", "steer"], what: str = ""
) -> None:
    """Note that the program acts on the scores among `marks`, if there are any."""
    if scores := sorted(mark.score for mark in only(marks, Scored)):
        machine.record.decisions.append(Decision(machine.site(), scores, kind, what))


def pick_best(machine: Machine, marks: Marks) -> Value:
    decide(machine, marks, "pick")
    return Scalar(without(marks, Trait, Scored, Swept))


def note_kept(machine: Machine, value: Value) -> None:
    """A value is being stored. Under a test of a score, a candidate that is stored is the winner."""
    if not only(machine.control, Scored):
        return
    marks = marks_of(value)
    if Trait.SNAPSHOT in marks:
        decide(machine, machine.control, "keep")
    elif has(marks, Fitted) or (has(marks, Swept) and not has(marks, Scored)):
        decide(machine, machine.control, "pick")
