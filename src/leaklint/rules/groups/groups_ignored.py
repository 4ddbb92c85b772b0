"""LK502: `groups` is passed to a splitter that ignores it."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.evaluations.study import Study
from leaklint.rules.leak import Leak


def check(study: Study) -> Iterator[Leak]:
    for each in study.record.ignored_groups:
        message = f"{each.splitter} ignores `groups`, so one group's rows land on both sides"
        yield Leak(
            "LK502", each.site, message, "Use GroupKFold, StratifiedGroupKFold or GroupShuffleSplit.", []
        )
