"""The conditions under which a piece of code runs, so that exclusive branches never mix."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple


class Condition(NamedTuple):
    """Whether an unknown `subject` equals `value`. A plain truth test has the value `TRUTHY`."""

    subject: Hashable
    value: Hashable
    holds: bool

    def negated(self) -> Condition:
        return Condition(self.subject, self.value, not self.holds)


Guard = frozenset[Condition]
ALWAYS: Guard = frozenset()
TRUTHY = "<truthy>"


class Guess:
    """The subject of conditions that say which of a collection's items an unknown key picks."""


def fresh_condition() -> Condition:
    return Condition(object(), TRUTHY, True)


def contradicts(guard: Guard, condition: Condition) -> bool:
    if condition.negated() in guard:
        return True
    if not condition.holds or condition.value is TRUTHY:
        return False
    return any(
        other.subject is condition.subject and other.holds and other.value not in (TRUTHY, condition.value)
        for other in guard
    )


def compatible(first: Guard, second: Guard) -> bool:
    """Whether one run of the program can satisfy both."""
    if not (first and second):
        return True
    own = first - second
    return not own or not any(contradicts(own, condition) for condition in second - first)
