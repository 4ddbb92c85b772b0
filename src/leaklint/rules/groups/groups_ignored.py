"""LK502: `groups` is passed to a splitter that ignores it."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.evaluations.study import Study
from leaklint.rules.leak import Leak


def check(study: Study) -> Iterator[Leak]:
    # A call whose splitter may also be one that heeds them gets the plain one when there are no groups.
    heeding = {evidence.site.node for evidence in study.record.evidence if evidence.kind == "group"}
    for each in study.record.ignored_groups:
        if each.site.node in heeding:
            continue
        message = f"{each.splitter} ignores `groups`, so one group's rows land on both sides"
        yield Leak(
            "LK502", each.site, message, "Use GroupKFold, StratifiedGroupKFold or GroupShuffleSplit.", []
        )
