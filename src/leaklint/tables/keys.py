"""Values as 64-bit keys, and counts of keys in bounded memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from leaklint.tables.reading.dates import Floats
from leaklint.tables.reading.spelling import LONG_INTEGER, distinct_texts

Keys = NDArray[np.uint64]
Counts = NDArray[np.int64]

MISSING = np.uint64(0)
MOST_KEYS = 2_000_000
_HIGHEST_KEY = 2**64 - 1
_NOISY_BITS = 14
_ODD = np.uint64(0x9E3779B97F4A7C15)


def number_keys(column: pd.Series, values: Floats) -> Keys:
    """Equal values get equal keys, in any file and any chunk. What is not a number counts as text."""
    keys = _float_keys(values)
    if is_integer_dtype(column):
        as_text = np.abs(values) >= LONG_INTEGER
    elif is_numeric_dtype(column):
        return keys
    else:
        as_text = np.isnan(values)
    if as_text.any():
        keys[as_text] = text_keys(column[as_text])
    return keys


def in_column(keys: Keys, position: int) -> Keys:
    """Keys that can be added up to give a row's key, since each column mixes them differently."""
    return _mixed(keys + np.uint64(position * int(_ODD) % 2**64))


def row_keys(columns: Iterable[Keys], rows: int) -> Keys:
    total = np.zeros(rows, np.uint64)
    for position, keys in enumerate(columns):
        total += in_column(keys, position)
    return total


def text_keys(column: pd.Series) -> Keys:
    codes, texts = distinct_texts(column)
    keys = pd.util.hash_array(texts.str.normalize("NFC").to_numpy(object, na_value=""), categorize=False)
    keys[texts.isna().to_numpy()] = MISSING
    return np.append(keys, MISSING).take(codes)


def _float_keys(values: Floats) -> Keys:
    bits = (values + 0.0).view(np.uint64)  # adding turns -0.0 into 0.0
    # File formats disagree about a fraction's last digits. Whole numbers may be ids, and stay exact.
    rounded = (bits + np.uint64(1 << _NOISY_BITS - 1)) & ~np.uint64((1 << _NOISY_BITS) - 1)
    is_whole = values == np.rint(values)
    keys = np.where(is_whole, bits, rounded) if is_whole.any() else rounded
    keys += np.uint64(1)
    keys[np.isnan(values)] = MISSING
    return keys


def _mixed(keys: Keys) -> Keys:
    """Spreads keys evenly over their range, in place, and keeps distinct ones distinct."""
    for _ in range(2):
        keys ^= keys >> np.uint64(32)
        keys *= _ODD
    keys ^= keys >> np.uint64(29)
    return keys


class Overlap(NamedTuple):
    """Scaled up to the whole tables when only a share of the keys was kept."""

    keys: float
    rows: float
    """The rows of the second table that have one of those keys."""
    share: float

    @property
    def exact(self) -> bool:
        return self.share == 1


class Tally:
    """Counts evenly spread keys. Past a limit it keeps the lowest, so two tallies sample the same keys."""

    def __init__(self) -> None:
        self.rows = 0
        self._ceiling = _HIGHEST_KEY
        self._keys: Keys = np.empty(0, np.uint64)
        self._counts: Counts = np.empty(0, np.int64)
        self._waiting: list[Keys] = []

    def add(self, keys: Keys) -> None:
        self.rows += len(keys)
        self._waiting.append(keys[keys <= np.uint64(self._ceiling)])
        if sum(map(len, self._waiting)) > MOST_KEYS // 2:
            self._settle()

    @property
    def share(self) -> float:
        self._settle()
        return self._ceiling / _HIGHEST_KEY

    @property
    def exact(self) -> bool:
        return self.share == 1

    @property
    def distinct(self) -> float:
        share = self.share
        return min(len(self._keys) / share, self.rows)

    def repeats(self) -> Overlap:
        """The keys that occur several times, and their rows beyond the first."""
        share = self.share
        repeated = self._counts[self._counts > 1]
        return Overlap(len(repeated) / share, int(repeated.sum() - len(repeated)) / share, share)

    def overlap(self, other: Tally) -> Overlap:
        share = min(self.share, other.share)
        shared = self._positions(other._keys)[1]
        rows = min(int(other._counts[shared].sum()) / share, other.rows)
        return Overlap(int(shared.sum()) / share, rows, share)

    def _positions(self, keys: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Where the keys belong among those counted, and whether they are there."""
        positions = np.searchsorted(self._keys, keys)
        found = positions < len(self._keys)
        found[found] = self._keys[positions[found]] == keys[found]
        return positions, found

    def _settle(self) -> None:
        if not self._waiting:
            return
        keys, counts = np.unique(np.concatenate(self._waiting), return_counts=True)
        self._waiting = []
        if len(self._keys):
            positions, found = self._positions(keys)
            self._counts[positions[found]] += counts[found]
            keys = np.insert(self._keys, positions[~found], keys[~found])
            counts = np.insert(self._counts, positions[~found], counts[~found])
        self._keys, self._counts = keys, counts
        if len(self._keys) > MOST_KEYS:
            self._keys, self._counts = self._keys[:MOST_KEYS], self._counts[:MOST_KEYS]
            self._ceiling = int(self._keys[-1])
