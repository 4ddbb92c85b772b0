"""The rules. Each is a query over a study of the record, and never sees the syntax tree."""

from __future__ import annotations

from leaklint.engine.evaluations import Study
from leaklint.rules import choosing, learning, overlap, splits, target, time
from leaklint.rules.leak import Leak

_CHECKS = (learning.check, overlap.check, choosing.check, splits.check, time.check, target.check)

# Where two rules describe one cause at one statement, the first says it better.
_REPLACES = {
    "LK102": ("LK101", "LK103", "LK104", "LK602"),
    "LK101": ("LK104",),
    "LK103": ("LK104",),
    "LK403": ("LK602",),
    "LK301": ("LK202", "LK302", "LK303"),
}


def find_leaks(study: Study) -> list[Leak]:
    leaks: dict[object, Leak] = {}
    for check in _CHECKS:
        for leak in check(study):
            earlier = leaks.setdefault(leak.key, leak)
            if (earlier.uncalled and not leak.uncalled) or (earlier.lowered and not leak.lowered):
                leaks[leak.key] = leak
    replaced = {
        (code, leak.site.statement, leak.calls)
        for leak in leaks.values()
        for code in _REPLACES.get(leak.code, ())
    }
    return [leak for leak in leaks.values() if (leak.code, leak.site.statement, leak.calls) not in replaced]


__all__ = ["Leak", "find_leaks"]
