"""Reads a table from a file, in chunks."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from typing import IO, Any, NamedTuple

import pandas as pd

from leaklint.tables.reading.layout import decimal_mark, first_data_row, header_row, holds_values, text_layout
from leaklint.tables.reading.spelling import PLACEHOLDERS
from leaklint.tables.results import listed
from leaklint.tables.table import Table, TableError, chunk_rows, chunks_of, quietly

_FIRST_ROWS = 200
_CHUNKS_AHEAD = 3
_LONGEST_LINE = 10_000_000
_JSON_ROWS_PER_CHUNK = 20_000
EXCEL_ENGINES = {".xlsx": "openpyxl", ".xlsm": "openpyxl", ".xls": "xlrd"}
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_KINDS = "CSV or TSV (also as .gz, .bz2, .xz or .zip), JSON Lines, Parquet and Excel"


# Columns of mixed types are expected. The filter cannot be temporary, since another thread does the reading.
warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning, module=__name__)


class Reading(NamedTuple):
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None


def read_table(path: str, reading: Reading) -> Table:
    """Raises `TableError`, now or while the rows are walked."""
    stem, suffix = os.path.splitext(path.lower())
    encoding = reading.encoding or "utf-8-sig"
    if suffix in _OPENERS:
        suffix = os.path.splitext(stem)[1]
    with explaining_failure(path):
        require_file(path)
        if suffix in ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".data"):
            return _text_table(path, encoding)
        if suffix in (".jsonl", ".ndjson"):
            return Table(path, _json_chunks(path, encoding))
        if suffix in (".parquet", ".pq"):
            return Table(path, _parquet_chunks(path))
        if suffix in EXCEL_ENGINES:
            return _sheet(path, EXCEL_ENGINES[suffix], reading.sheet)
    raise TableError(path, f"{suffix} files are not read; the kinds are {_KINDS}")


def require_file(path: str) -> None:
    if not os.path.isfile(path):  # reading a pipe or a device may never end
        raise TableError(path, "not a regular file" if os.path.exists(path) else "no such file")


def require_package(path: str, package: str) -> None:
    if not find_spec(package):
        raise TableError(path, f"reading it needs {package}; run `pip install {package}`")


@contextmanager
def explaining_failure(path: str, remedy: str = "name its encoding with --encoding") -> Iterator[None]:
    """Readers and decompressors raise errors of many kinds on a damaged file."""
    try:
        yield
    except (TableError, MemoryError):
        raise
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "Unicode").upper()
        raise TableError(path, f"it is not {encoding} text; save it as UTF-8, or {remedy}") from None
    except Exception as error:
        cause = (getattr(error, "strerror", None) or str(error) or type(error).__name__).strip()
        cause = cause.splitlines()[0].removeprefix("Error tokenizing data. C error: ")
        raise TableError(path, f"cannot read it ({cause})") from None


def _open_zipped(path: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/") and name[-1] != "/"]
        if len(names) != 1:
            raise TableError(path, f"the archive holds {len(names)} files; unpack the one that is meant")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zipped,
}


def _open_text(path: str, encoding: str) -> IO[str]:
    opener = _OPENERS.get(os.path.splitext(path.lower())[1])
    return io.TextIOWrapper(opener(path), encoding) if opener else open(path, encoding=encoding)


def _read_ahead(path: str, chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The next chunks are read while this one is checked."""
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, chunks, None) for _ in range(_CHUNKS_AHEAD))
        while True:
            with explaining_failure(path):
                chunk = coming.popleft().result()
            if chunk is None:
                return
            coming.append(reader.submit(next, chunks, None))
            yield chunk


def _text_table(path: str, encoding: str) -> Table:
    with _open_text(path, encoding) as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _FIRST_ROWS))
    if any("\0" in line for line in lines):
        raise TableError(path, "it is not text, or is UTF-16; for that, pass --encoding utf-16")
    if not any(line.strip(" \t\n,;|") for line in lines):
        raise TableError(path, "it is empty")
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    layout = text_layout(lines)
    names = _column_names(path, layout.names)

    def chunks() -> Iterator[pd.DataFrame]:
        with _open_text(path, encoding) as file:
            for chunk in pd.read_csv(
                file,
                sep=layout.separator,
                decimal=layout.decimal,
                skipinitialspace=layout.is_padded,
                skiprows=layout.first_row,
                names=range(layout.width),
                na_values=sorted(PLACEHOLDERS),
                dtype=dict.fromkeys(layout.codes, str),
                chunksize=chunk_rows(layout.width),
            ):
                overflows = chunk.iloc[:, len(names) :].notna().any(axis="columns")
                if overflows.any():
                    row = int(chunk.index[overflows][0]) + 1
                    raise TableError(path, f"row {row:,} has more cells than the header has names")
                yield _without_footer(chunk.iloc[:, : len(names)].set_axis(names, axis="columns"))

    return Table(path, _read_ahead(path, chunks()), layout.decimal)


def _column_names(path: str, header: Sequence[str]) -> list[str]:
    if holds_values(header):
        raise TableError(path, "its first row holds numbers; add a header row that names the columns")
    return [name or f"Unnamed: {position}" for position, name in enumerate(header)]


def _without_footer(rows: pd.DataFrame) -> pd.DataFrame:
    """Spreadsheets end with totals, and with remarks in the first column."""
    end = len(rows)
    while end and rows.shape[1] > 2 and len(rows) - end < _FIRST_ROWS:
        first, *others = rows.iloc[end - 1]
        is_remark = (isinstance(first, str) or pd.isna(first)) and all(
            pd.isna(cell) is True for cell in others
        )
        if not (is_remark or _TOTAL.fullmatch(str(first).strip())):
            break
        end -= 1
    return rows.iloc[:end]


def _json_chunks(path: str, encoding: str) -> Iterator[pd.DataFrame]:
    def chunks() -> Iterator[pd.DataFrame]:
        with _open_text(path, encoding) as file:
            numbered = ((number, line) for number, line in enumerate(file, 1) if line.strip())
            while records := [_record(path, *item) for item in islice(numbered, _JSON_ROWS_PER_CHUNK)]:
                yield pd.DataFrame(records)

    return _read_ahead(path, chunks())


def _record(path: str, number: int, line: str) -> dict[str, object]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise TableError(path, f"line {number} is not valid JSON ({error.msg})") from None
    if not isinstance(record, dict):
        raise TableError(path, f"line {number} is not a JSON object")
    return record


def _parquet_chunks(path: str) -> Iterator[pd.DataFrame]:
    require_package(path, "pyarrow")
    from pyarrow.parquet import ParquetFile

    def chunks() -> Iterator[pd.DataFrame]:
        with open(path, "rb") as file:
            parquet = ParquetFile(file, pre_buffer=False)
            for batch in parquet.iter_batches(chunk_rows(len(parquet.schema))):
                yield batch.to_pandas()

    return _read_ahead(path, chunks())


def _sheet(path: str, engine: Any, sheet: str | None) -> Table:
    """A sheet has at most 1,048,576 rows, and is read whole."""
    require_package(path, engine)
    with quietly(), pd.ExcelFile(path, engine=engine) as book:
        sheets = [str(name) for name in book.sheet_names]
        if sheet is not None and sheet not in sheets:
            raise TableError(path, f"it has no sheet `{sheet}`, only {listed(sheets)}")
        cells = pd.read_excel(book, sheet or sheets[0], header=None, dtype=object)
    grid = cells.head(_FIRST_ROWS).map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    rows = grid.to_numpy().tolist()
    if not any(map(any, rows)):
        raise TableError(path, f"its sheet `{sheet or sheets[0]}` is empty; choose another with --sheet")
    header = header_row(rows)
    names = _column_names(path, rows[header])
    frame = cells.iloc[first_data_row(rows, header) :].set_axis(names, axis="columns").infer_objects()
    notes = [f"Only the first of {len(sheets)} sheets was read; --sheet chooses another."]
    is_one_of_several = sheet is None and len(sheets) > 1
    return Table(
        path, chunks_of(_without_footer(frame)), decimal_mark(rows), notes if is_one_of_several else ()
    )
