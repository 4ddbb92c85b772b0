"""One module for each kind of repair. A repair writes its edits into the case's draft, and names itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from leaklint.fixes.case import Case
from leaklint.fixes.repairs import (
    after_split,
    label_codes,
    pipeline,
    refit,
    several_splits,
    splitters,
    table_loop,
    training_fit,
    training_slice,
    training_statistic,
)

Repair = Callable[[Case], str]

_FOR_A_FIT = (
    after_split.repair,
    pipeline.repair,
    several_splits.repair,
    training_fit.repair,
    training_slice.repair,
)
_FOR_A_STATISTIC = (
    training_statistic.take_here,
    training_statistic.take_earlier,
    training_statistic.take_for_each_column,
)

REPAIRS: Mapping[str, tuple[Repair, ...]] = {
    "LK101": _FOR_A_FIT,
    "LK102": _FOR_A_FIT,
    "LK103": (training_statistic.take_here, after_split.repair),
    "LK104": (label_codes.repair, refit.repair, table_loop.repair, *_FOR_A_STATISTIC),
    "LK201": (after_split.repair, pipeline.repair),
    "LK401": (splitters.keep_order, splitters.use_time_folds),
    "LK402": (splitters.use_time_folds,),
    "LK502": (splitters.use_group_folds,),
}
"""For each rule, the repairs to try in turn."""
