"""One pass over a table, which keeps all that the checks need in bounded memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from leaklint.tables.keys import MISSING, Keys, Tally, in_column, number_keys, row_keys, text_keys
from leaklint.tables.plan import Plan
from leaklint.tables.reading.dates import Floats
from leaklint.tables.reading.spelling import numbers, plain_text, text_values
from leaklint.tables.table import Table, TableError, chunk_rows, quietly


class Rows:
    """Some rows of a table, whose columns are converted when they are asked for."""

    def __init__(self, frame: pd.DataFrame, table: Table, plan: Plan) -> None:
        self.frame = frame
        self.spellings = plan.spellings[table]
        self._numbers: dict[str, Floats] = {}
        self._keys: dict[str, Keys] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def values(self, name: str) -> pd.Series:
        if self.spellings[name].kind == "text":
            return text_values(self.frame[name])
        return pd.Series(self.numbers(name), self.frame.index)

    def numbers(self, name: str) -> Floats:
        if name not in self._numbers:
            self._numbers[name] = numbers(self.frame[name], self.spellings[name])
        return self._numbers[name]

    def keys(self, name: str) -> Keys:
        if name not in self._keys:
            column, is_text = self.frame[name], self.spellings[name].kind == "text"
            self._keys[name] = text_keys(column) if is_text else number_keys(column, self.numbers(name))
        return self._keys[name]

    def row_keys(self, names: Sequence[str]) -> Keys:
        return row_keys(map(self.keys, names), len(self))


class Survey:
    """Rows are numbered from 1, below the header and without the empty ones."""

    def __init__(self, table: Table, plan: Plan, test: Survey | None = None) -> None:
        self.name = table.name
        self.rows = 0
        self.head = Rows(table.head, table, plan)
        self.row_tally = Tally()
        self.ids = {name: Tally() for name in plan.ids}
        self.first_time = dict.fromkeys(plan.times, np.inf)
        self.rows_after_test = dict.fromkeys(plan.times, 0)
        """By each time column, the rows that are later than the first row of `test`."""
        self.rows_without_time = dict.fromkeys(plan.times, 0)
        self.late_columns: dict[str, None] = {}
        """Columns that the first chunk does not have."""
        self._table, self._plan, self._test = table, plan, test
        self._sample = _Sample(chunk_rows(table.head.shape[1]) // 2)
        for chunk in table:
            self._add(chunk)

    @cached_property
    def sample(self) -> Rows:
        """Rows from all over the table, in its order, indexed by their numbers."""
        return Rows(self._sample.frame(), self._table, self._plan)

    def _add(self, chunk: pd.DataFrame) -> None:
        columns = self._table.head.columns
        if not chunk.columns.equals(columns):
            self.late_columns.update(dict.fromkeys(chunk.columns.difference(columns)))
            chunk = chunk.reindex(columns=columns)
        chunk = chunk.set_axis(pd.RangeIndex(self.rows + 1, self.rows + 1 + len(chunk)))
        self.rows += len(chunk)
        rows = Rows(chunk, self._table, self._plan)
        self.row_tally.add(rows.row_keys(self._plan.compared))
        for name, tally in self.ids.items():
            keys = rows.keys(name)
            tally.add(in_column(keys[keys != MISSING], 0))
        for name in self._plan.times:
            self._add_times(name, rows)
        self._sample.add(chunk)

    def _add_times(self, name: str, rows: Rows) -> None:
        times = rows.numbers(name)
        unknown = np.isnan(times)
        if name == self._plan.roles.time and unknown.any():
            unread = plain_text(rows.frame[name][unknown]).dropna()
            if len(unread):
                cause = f"`{name}` in row {unread.index[0]:,} is not a time in the form of the other rows"
                raise TableError(self.name, f"{cause}; correct it, or pass --time-format")
        self.rows_without_time[name] += int(unknown.sum())
        self.first_time[name] = min(self.first_time[name], times[~unknown].min(initial=np.inf))
        if self._test:
            self.rows_after_test[name] += int((times > self._test.first_time[name]).sum())


class _Sample:
    """Each row draws a lot, and the lowest lots stay. The draws are the same on every run."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._random = np.random.default_rng(0)
        self._highest_lot = 1.0
        self._pieces: list[tuple[pd.DataFrame, Floats]] = []

    def add(self, chunk: pd.DataFrame) -> None:
        self._pieces.append((chunk, self._random.random(len(chunk))))
        lots = np.concatenate([lots for _, lots in self._pieces])
        if len(lots) > self._size:
            self._highest_lot = np.partition(lots, self._size - 1)[self._size - 1]
            self._pieces[-1:] = self._thinned(self._pieces[-1:])
        if sum(len(piece) for piece, _ in self._pieces) > 2 * self._size:
            self._pieces = self._thinned(self._pieces)

    def frame(self) -> pd.DataFrame:
        pieces = [piece for piece, _ in self._thinned(self._pieces)]
        if len(pieces) == 1:
            return pieces[0]
        with quietly():
            return pd.concat(pieces)

    def _thinned(self, pieces: list[tuple[pd.DataFrame, Floats]]) -> list[tuple[pd.DataFrame, Floats]]:
        kept = ((piece, lots, np.flatnonzero(lots <= self._highest_lot)) for piece, lots in pieces)
        return [(piece.take(stays), lots[stays]) for piece, lots, stays in kept if len(stays)]
