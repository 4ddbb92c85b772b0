"""LK703: whether rows are in time order, and whether training rows are later than test rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from leaklint.catalog.words import is_time_column
from leaklint.tables.plan import Plan
from leaklint.tables.results import Leak, portion
from leaklint.tables.survey import Rows, Survey

CODE = "LK703"
_FEWEST_TIMES = 10
_SHARE_IN_ORDER = 0.99
_LEAST_CORRELATION = 0.2
_STANDARD_ERRORS = 4
_ROWS_THAT_MAKE_A_SERIES = 5


class TimeOrder(NamedTuple):
    column: str
    correlation: float
    """Between the targets of neighbouring rows."""

    def describe(self, target: str | None) -> str:
        return (
            f"the rows follow `{self.column}`, and `{target}` depends on its neighbours "
            f"(correlation {self.correlation:.2f})"
        )


def time_order(plan: Plan, table: Survey, entity: str | None) -> TimeOrder | None:
    """Judged on the first chunk, in which rows still have their neighbours."""
    target, rows = plan.roles.target, table.head
    if target is None:
        return None
    series = _series_of_each_row(rows, entity)
    for name in plan.times:
        is_time = rows.spellings[name].kind == "time" or is_time_column(name)
        if is_time and _follow(rows.values(name), series):
            correlation = _neighbour_correlation(rows.values(target), series)
            if correlation > max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(len(rows))):
                return TimeOrder(name, correlation)
    return None


def overlapping_periods(name: str, train: Survey, test: Survey) -> Leak | None:
    later = train.rows_after_test[name]
    if not later:
        return None
    message = (
        f"{portion(later, train.rows, 'training row')} {'is' if later == 1 else 'are'} "
        f"later than the first test row, by `{name}`"
    )
    return Leak(CODE, train.name, message, f"Sort by `{name}`, and hold out the latest rows.")


def _series_of_each_row(rows: Rows, entity: str | None) -> np.ndarray:
    """Each entity is a series of its own, if it has enough rows."""
    if entity:
        codes, entities = pd.factorize(rows.keys(entity))
        if len(rows) >= _ROWS_THAT_MAKE_A_SERIES * len(entities):
            return codes
    return np.zeros(len(rows), np.intp)


def _follow(times: pd.Series, series: np.ndarray) -> bool:
    steps = times.groupby(series).diff().dropna()
    steps = steps[steps != 0]
    if len(steps) < _FEWEST_TIMES:
        return False
    return bool(max((steps > 0).mean(), (steps < 0).mean()) >= _SHARE_IN_ORDER)


def _neighbour_correlation(target: pd.Series, series: np.ndarray) -> float:
    """What an entity's rows have in common is taken out: that is grouping, and not time."""
    if target.dtype.kind == "f":
        levels = target.rank()
    else:
        codes = pd.Series(pd.factorize(target)[0], target.index)
        levels = (codes == codes.mode().iloc[0]).astype(float)
    deviations = (levels - levels.groupby(series).transform("mean")).round(6)
    spread = (deviations**2).sum()
    return float((deviations * deviations.groupby(series).shift()).sum() / spread) if spread else 0.0
