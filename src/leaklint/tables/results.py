"""What the checks find. Messages carry counts and column names, never a cell's value."""

from __future__ import annotations

from typing import NamedTuple

from leaklint.core.findings import Severity
from leaklint.core.report import Resolution


class Leak(NamedTuple):
    code: str
    table: str
    message: str
    help: str
    severity: Severity | None = None
    """Given when the evidence lowers the rule's own."""


class Remark(NamedTuple):
    table: str
    message: str


class Audit(NamedTuple):
    leaks: tuple[Leak, ...]
    resolution: Resolution
    notes: tuple[Remark, ...]
    """What was assumed, inferred or sampled, and what the test set can resolve."""
    gaps: tuple[Remark, ...]
    """What could not be checked."""


def amount(count: float, noun: str, *, exact: bool = True) -> str:
    rounded = round(count)
    return f"{'' if exact else 'about '}{rounded:,} {noun}{'' if rounded == 1 else 's'}"


def portion(count: float, total: int, noun: str, *, exact: bool = True) -> str:
    """The start of a sentence."""
    return f"{'' if exact else 'About '}{round(count):,} of {amount(total, noun)}"


def listed(names: list[str], most: int = 5) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
