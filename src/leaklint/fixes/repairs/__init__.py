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
    training_side,
)

Repair = Callable[[Case], str]

REPAIRS: Mapping[str, tuple[Repair, ...]] = {
    "LK101": (after_split.repair, pipeline.repair, several_splits.repair, training_side.repair_fit),
    "LK102": (after_split.repair, pipeline.repair, several_splits.repair, training_side.repair_fit),
    "LK103": (training_side.repair_statistic, after_split.repair),
    "LK104": (label_codes.repair, refit.repair, table_loop.repair, training_side.repair_statistic),
    "LK201": (after_split.repair, pipeline.repair),
    "LK401": (splitters.keep_order, splitters.use_time_folds),
    "LK402": (splitters.use_time_folds,),
    "LK502": (splitters.use_group_folds,),
}
"""For each rule, the repairs to try in turn."""
