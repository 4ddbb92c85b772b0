"""Finds two features whose sum, difference, product or ratio is the target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from leaklint.tables.reading.dates import Floats

_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_ROWS_TRIED = 40
_FEWEST_TELLING_ROWS = 15
_MOST_FEATURES = 300
_SHARE_THAT_FITS = 0.95
_FEWEST_ROUNDED_VALUES = 20


class Formula(NamedTuple):
    first: str
    sign: str
    second: str

    def __str__(self) -> str:
        return f"`{self.first}` {self.sign} `{self.second}`"


def find_formula(target: Floats, features: Mapping[str, Floats]) -> Formula | None:
    """Every pair is tried on a few rows. The best for each operation must then hold on all of them."""
    levels, counts = np.unique(target[np.isfinite(target)], return_counts=True)
    if len(levels) < 2 or len(features) < 2:
        return None
    with np.errstate(all="ignore"):
        # The features or the target may have been rounded since.
        rounding = np.diff(levels).min() / 2 * (len(levels) >= _FEWEST_ROUNDED_VALUES)
        tolerance = 1.001 * max(rounding, np.nanmedian(np.abs(levels - np.median(levels))) / 100)
        is_unusual = np.isfinite(target) & (target != levels[counts.argmax()])  # zeros agree with any product
        table = pd.DataFrame(features)
        if len(features) > _MOST_FEATURES:
            table = table[table.corrwith(pd.Series(target)).abs().nlargest(_MOST_FEATURES).index]
        tried = np.random.default_rng(0).permutation(np.flatnonzero(is_unusual))[:_ROWS_TRIED]
        values, wanted = table.to_numpy()[tried], target[tried, None]
        # Where one feature is the target by itself, adding 0 to it or multiplying it by 1 shows nothing.
        values[np.abs(values - wanted) <= 3 * tolerance] = np.nan
        for sign, operation in _OPERATIONS.items():
            hits = (
                np.abs(operation(values[:, :, None], values[:, None]) - wanted[:, None]) <= tolerance
            ).sum(0)
            first, second = (str(table.columns[at]) for at in np.unravel_index(hits.argmax(), hits.shape))
            errors = np.abs(operation(features[first], features[second]) - target)
            is_known = np.isfinite(errors)
            is_telling = is_known & is_unusual
            for name in (first, second):
                is_telling &= np.abs(features[name] - target) > 3 * tolerance
            if (
                first != second
                and is_telling.sum() >= _FEWEST_TELLING_ROWS
                and all(
                    (errors[rows] <= tolerance).mean() >= _SHARE_THAT_FITS for rows in (is_known, is_telling)
                )
            ):
                return Formula(first, sign, second)
    return None
