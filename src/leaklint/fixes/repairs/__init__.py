"""One module for each kind of repair. A repair writes its edits into the case's draft, and names itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from leaklint.fixes.repairs import each_fold, label_codes, refit, relearn, split_first, splitters, upsampling
from leaklint.fixes.slicing.case import Case

Repair = Callable[[Case], str]

REPAIRS: Mapping[str, tuple[Repair, ...]] = {
    "LK101": (split_first.repair, each_fold.repair, relearn.repair),
    "LK102": (split_first.repair, each_fold.repair, relearn.repair),
    "LK103": (relearn.repair,),
    "LK104": (label_codes.repair, refit.repair, relearn.repair),
    "LK201": (split_first.repair, upsampling.repair),
    "LK401": (splitters.keep_order, splitters.use_time_folds),
    "LK402": (splitters.use_time_folds,),
    "LK502": (splitters.use_group_folds,),
}
"""For each rule, the repairs to try in turn. The last reason that one gives is shown."""
