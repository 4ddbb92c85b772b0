"""What the checks are given: tables that arrive in chunks, and the roles of their columns."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import pandas as pd

_CELLS_PER_CHUNK = 3_000_000
_MOST_ROWS_PER_CHUNK = 100_000
_FEWEST_ROWS_PER_CHUNK = 500


class TableError(ValueError):
    """A table cannot be checked at all."""

    def __init__(self, table: str, cause: str) -> None:
        super().__init__(f"{table}: {cause}")
        self.table = table
        self.cause = cause


class Roles(NamedTuple):
    target: str | None = None
    group: str | None = None
    time: str | None = None
    time_format: str | None = None
    """How `time` is written, for `strptime`."""
    usual_groups: Sequence[str] = ()
    usual_times: Sequence[str] = ()
    """The first of these that the tables have stands in for a missing `group` or `time`."""


def chunk_rows(width: int) -> int:
    return max(_FEWEST_ROWS_PER_CHUNK, min(_MOST_ROWS_PER_CHUNK, _CELLS_PER_CHUNK // max(width, 1)))


def chunks_of(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    size = chunk_rows(frame.shape[1])
    return (frame.iloc[start : start + size] for start in range(0, len(frame), size))


@contextmanager
def quietly() -> Iterator[None]:
    """For libraries that warn about styles, deprecations and mixed types, none of which users can act on."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


class Table:
    """Its rows can be walked once. `head`, the first chunk, can be looked at before that."""

    def __init__(
        self, name: str, chunks: Iterator[pd.DataFrame], decimal: str = ".", notes: Sequence[str] = ()
    ) -> None:
        self.name = name
        self.decimal = decimal
        self.notes = notes
        self._rest = (tidy for chunk in chunks if len(tidy := self._tidied(chunk)))
        head = next(self._rest, None)
        if head is None:
            raise TableError(name, "it has no rows")
        self.head = head
        self.names: list[str] = list(head.columns)

    @staticmethod
    def of(name: str, frame: pd.DataFrame) -> Table:
        return Table(name, chunks_of(frame))

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return chain([self.head], self._rest)

    def is_empty(self, name: str) -> bool:
        return not self.head[name].count()

    def name_like(self, wanted: str) -> str | None:
        """The one column of this name, in whatever case and with whatever is between its words."""
        if wanted in self.names:
            return wanted
        alike = [name for name in self.names if _letters(name) == _letters(wanted)]
        return alike[0] if len(alike) == 1 else None

    def adopt_names(self, other: Table) -> None:
        """Spell the columns as the other table does."""
        theirs = {self.name_like(name): name for name in other.names if name not in self.names}
        renames = {own: name for own, name in theirs.items() if own and own not in other.names}
        if renames:
            self.head = self.head.rename(columns=renames)
            self.names = list(self.head.columns)
            self._rest = (chunk.rename(columns=renames) for chunk in self._rest)

    def _tidied(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """With plain column names, and without empty rows."""
        chunk = with_index_as_columns(chunk)
        names = pd.Index([str(name).strip() for name in chunk.columns])
        if names.has_duplicates:
            raise TableError(self.name, f"it has several columns named `{names[names.duplicated()][0]}`")
        chunk = chunk.set_axis(names, axis="columns")
        has_full_column = any(not column.hasnans for _, column in chunk.items())
        return chunk if has_full_column else chunk.dropna(how="all")


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFC", name).casefold())


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index is data, such as the time or the entity."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame
