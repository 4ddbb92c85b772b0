"""LK702: which column names an entity, and whether entities are on both sides."""

from __future__ import annotations

import numpy as np
import pandas as pd

from leaklint.tables.keys import MISSING
from leaklint.tables.names import Likeness, entity_likeness
from leaklint.tables.plan import Plan
from leaklint.tables.results import Leak, amount, portion
from leaklint.tables.survey import Survey

CODE = "LK702"
_FEWEST_ENTITIES = {Likeness.NOUN: 15, Likeness.ID: 8, Likeness.ENTITY_ID: 4}
"""A column with fewer values is taken for a category."""
_LEAST_SHARE_OF_REPEATS = 0.1
_WIDEST_NUMBERING = 3


def entity_column(plan: Plan, train: Survey, test: Survey | None) -> str | None:
    """Of several ids, the one that the split keeps apart, or else the likeliest and then the finest."""
    if plan.roles.group:
        return plan.roles.group

    def preference(name: str) -> tuple[bool, Likeness, float]:
        is_kept_apart = test is not None and not are_shared(name, train, test)
        return is_kept_apart, entity_likeness(name), train.ids[name].distinct

    return max((name for name in plan.ids if _is_repeating_id(name, train)), key=preference, default=None)


def grouping(table: Survey, name: str) -> str:
    tally = table.ids[name]
    values = amount(tally.distinct, "value", exact=tally.exact)
    return f"{amount(tally.rows, 'row')} come from {values} of `{name}`"


def shared_entities(plan: Plan, name: str, train: Survey, test: Survey) -> Leak | None:
    overlap = train.ids[name].overlap(test.ids[name])
    if not (overlap.keys if plan.roles.group else are_shared(name, train, test)):
        return None
    if any(_is_split_by_time(name, time, train, test) for time in plan.times):
        return None
    message = (
        f"{portion(overlap.rows, test.rows, 'test row', exact=overlap.exact)} come from "
        f"{amount(overlap.keys, 'value', exact=overlap.exact)} of `{name}` that the training rows have too"
    )
    return Leak(CODE, test.name, message, f"Split by `{name}`, for example with GroupShuffleSplit.")


def are_shared(name: str, train: Survey, test: Survey) -> bool:
    """One shared value can be a code for "unknown"."""
    return train.ids[name].overlap(test.ids[name]).keys > 1


def _is_repeating_id(name: str, table: Survey) -> bool:
    likeness = entity_likeness(name)
    tally = table.ids[name]
    # An id that repeats only in copies of its row is a matter for LK701.
    rows = tally.rows * table.row_tally.distinct / table.rows
    if not _FEWEST_ENTITIES[likeness] <= tally.distinct <= (1 - _LEAST_SHARE_OF_REPEATS) * rows:
        return False
    if tally.repeats().keys < _FEWEST_ENTITIES[likeness]:
        return False
    kind = table.sample.spellings[name].kind
    if kind != "number":
        return kind == "text"
    values = table.sample.values(name).dropna()
    if (values != np.rint(values)).any():
        return False
    # A bare noun can be a measure, such as an engine's size. Entities are numbered without wide gaps.
    return likeness != Likeness.NOUN or values.max() - values.min() < _WIDEST_NUMBERING * tally.distinct


def _is_split_by_time(entity: str, time: str, train: Survey, test: Survey) -> bool:
    """Whether the test rows come later: all of them, or each entity's own."""
    if not train.rows_after_test[time] and train.first_time[time] < test.first_time[time] < np.inf:
        return True
    waits = (_time_of_each(test, entity, time, "min") - _time_of_each(train, entity, time, "max")).dropna()
    return len(waits) >= _FEWEST_ENTITIES[Likeness.ENTITY_ID] and bool((waits > 0).all())


def _time_of_each(table: Survey, entity: str, time: str, which: str) -> pd.Series:
    times = pd.Series(table.sample.numbers(time)).groupby(table.sample.keys(entity)).agg(which)
    return times[times.index != MISSING]
