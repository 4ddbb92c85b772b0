"""Rounds of testing inside a training loop, whose arithmetic need not be followed.

A call or an inner loop that reads the test set, in a loop that trains a network, is such a round. The numbers
that it leaves behind are presumed to be scores. That only counts once the code keeps the best of one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from leaklint.catalog.words import mentions, role_in
from leaklint.engine.domain.heap import Changes
from leaklint.engine.domain.inspection import marks_of
from leaklint.engine.domain.marks import Compared, Scored, has
from leaklint.engine.domain.sites import tick
from leaklint.engine.domain.values import Arguments, Map, Scalar, Seq, Value
from leaklint.engine.interpreter.state import State
from leaklint.engine.semantics.networks.passes import is_network
from leaklint.engine.semantics.networks.presumed_scores import PresumedScore, presumed_score

T = TypeVar("T")


def call_in_loop(
    state: State, name: str, arguments: Arguments, began: int, call: Callable[[], Value]
) -> Value:
    """Make a call whose arguments were read since `began`. They say more than the callee's own names."""
    sides, site = state.sides, state.site()
    given = sides.read_since(began)
    if "validation" in given and "test" not in given:
        with sides.validating():
            return call()
    is_given_network = any(map(is_network, arguments.values))
    first, started, steps = len(state.record.predictions), tick(), state.steps
    result, changes = _watching(state, call)
    is_followed = state.steps > steps and name != "len"
    says_so = mentions(name, "scores") or role_in(name) in ("test", "validation")
    if not (is_followed or says_so or is_given_network):
        return result
    read = given or sides.read_since(started)
    if "validation" in read:
        return result
    if not read and role_in(name) == "test" and not sides.has_validation:
        read = {"test": name}
    score = presumed_score(state, site, first, read if sides.tells_test(read) else {}, sides.network)
    if not score:
        return result
    _leave_behind(state, changes, score)
    return (score.as_result() if says_so else score).given_to(result, is_opaque=says_so or is_given_network)


def loop_in_loop(state: State, began: int, run: Callable[[], T]) -> T:
    """Run an inner loop over something that was read since `began`."""
    sides, site = state.sides, state.site()
    read = sides.read_since(began)
    if not sides.tells_test(read):
        return run()
    first = len(state.record.predictions)
    outcome, changes = _watching(state, run)
    is_followed = has(marks_of(*_changed(changes)), Scored, Compared)
    score = presumed_score(state, site, first, read, sides.network)
    if score and not (is_followed and score.is_placed):
        _leave_behind(state, changes, score)
    return outcome


def _watching(state: State, action: Callable[[], T]) -> tuple[T, Changes]:
    result, changes = state.heap.tentatively(action)
    for cell, content in changes.items():
        state.heap.write(cell, content)
    return result, changes


def _changed(changes: Changes) -> list[Value]:
    values = (cell if isinstance(cell, Value) else cell.content for cell in changes)
    return [value for value in values if isinstance(value, Scalar | Seq | Map)]


def _leave_behind(state: State, changes: Changes, score: PresumedScore) -> None:
    """Totals, meters and lists that the round has changed."""
    content: object
    for cell in changes:
        if isinstance(cell, Seq | Map):
            new = score.given_to(cell)
            content = new.content if isinstance(new, Seq | Map) else None
        else:
            content = score.given_to(cell.content) if isinstance(cell.content, Value) else None
        if content is not None:
            state.heap.write(cell, content)
