"""How a repair gives up. Each states what it needs as it goes, and the first doubt ends it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


class NoFixError(Exception):
    """The code is not shown to be of a shape that the repair gets right."""


def require(condition: object) -> None:
    if not condition:
        raise NoFixError


def present(value: T | None) -> T:
    if value is None:
        raise NoFixError
    return value


def expect(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise NoFixError
    return value


def the_only(values: Iterable[T]) -> T:
    distinct = list(dict.fromkeys(values))
    require(len(distinct) == 1)
    return distinct[0]
