"""Reads a file as the code does, with those of its literal arguments that only describe the file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from leaklint.engine.domain.rows import Reading
from leaklint.tables import TableError
from leaklint.tables.reading.files import EXCEL_ENGINES, explaining_failure, require_package
from leaklint.tables.table import quietly

_ROWS_AND_COLUMNS = {"header", "names", "usecols", "index_col", "skiprows", "skipfooter"}
_VALUES = {"decimal", "thousands", "comment", "keep_default_na", "na_filter"}
_TEXT = {"encoding", "encoding_errors", "compression"}
_DELIMITED = {
    "sep", "delimiter", "quotechar", "quoting", "doublequote", "escapechar", "skipinitialspace",
    "lineterminator", "on_bad_lines", "skip_blank_lines",
}  # fmt: skip
_IF_LITERAL = {"na_values", "parse_dates", "dayfirst", "date_format"}
"""The same rows and columns are read without these."""


class Reader(NamedTuple):
    read: Callable[..., Any]
    needs: set[str]
    also_takes: set[str] = set()  # noqa: RUF012 (a tuple's default, never changed)


_CSV = Reader(pd.read_csv, _ROWS_AND_COLUMNS | _VALUES | _TEXT | _DELIMITED, _IF_LITERAL)
_JSON = Reader(pd.read_json, _TEXT | {"orient", "lines"})
_PARQUET = Reader(pd.read_parquet, {"columns", "filters"})
READERS = {
    "read_csv": _CSV,
    "scan_csv": _CSV,
    "read_table": _CSV._replace(read=pd.read_table),
    "read_excel": Reader(pd.read_excel, _ROWS_AND_COLUMNS | _VALUES | {"sheet_name"}, {"na_values"}),
    "read_json": _JSON,
    "read_ndjson": _JSON._replace(read=lambda path, **options: pd.read_json(path, lines=True, **options)),
    "read_parquet": _PARQUET,
    "scan_parquet": _PARQUET,
}

# What polars and older versions of pandas call today's arguments.
_RENAMED = {"separator": "sep", "skip_rows": "skiprows", "new_columns": "names", "quote_char": "quotechar"}
_SWITCHES: Mapping[tuple[str, bool], Mapping[str, object]] = {
    ("has_header", False): {"header": None},
    ("decimal_comma", True): {"decimal": ","},
    ("delim_whitespace", True): {"sep": r"\s+"},
    ("error_bad_lines", False): {"on_bad_lines": "skip"},
}


def read_as_the_code_does(path: str, reading: Reading) -> pd.DataFrame:
    """Raises `TableError`."""
    reader = READERS[reading.reader]
    given = {_RENAMED.get(name, name): value for name, value in reading.options.items()}
    for (name, setting), meaning in _SWITCHES.items():
        given.update(meaning if given.get(name) is setting else {})
    if unknown := [name for name, value in given.items() if value is ... and name in {*reader.needs, "**"}]:
        raise TableError(path, f"the argument `{unknown[0]}` is not a literal")
    taken = reader.needs | reader.also_takes
    options = {name: value for name, value in given.items() if name in taken and value is not ...}
    if reader is _PARQUET:
        require_package(path, "pyarrow")
    elif reader.read is pd.read_excel:
        require_package(path, EXCEL_ENGINES.get(os.path.splitext(path.lower())[1], "openpyxl"))
    with quietly(), explaining_failure(path, "give the reader its `encoding`"):
        frame = reader.read(path, **options)
    if not isinstance(frame, pd.DataFrame) or isinstance(frame.columns, pd.MultiIndex):
        raise TableError(path, "it is read as several sheets, or with several header rows")
    return frame.set_axis(frame.columns.map(str), axis="columns")
