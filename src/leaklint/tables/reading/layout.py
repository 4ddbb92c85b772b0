"""Finds the table in the first rows of a sheet or a text file: its separator, header and decimal mark."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from leaklint.tables.reading.spelling import PLACEHOLDERS

Grid = Sequence[Sequence[str]]

_SEPARATORS = ("\t", ";", "|", ",")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_FRACTION = {mark: re.compile(rf"[-+]?\d+[{mark}]\d+(?:[eE][-+]?\d+)?") for mark in ".,"}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_HAS_VALUE = re.compile(r"^\W*\d|\d\d")  # but not a unit such as m2
_CODE = re.compile(r"\d{16,}|0\d+")


class Layout(NamedTuple):
    separator: str
    first_row: int
    """The number of rows above the data."""
    names: Sequence[str]
    width: int
    """The most cells in a row. Rows that end with a separator have more than the header."""
    is_padded: bool
    decimal: str
    codes: set[int]
    """The positions of columns with digits that a number would not keep: long ids, and leading zeros."""


def text_layout(lines: Sequence[str]) -> Layout:
    grids = {
        separator: [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
        ]
        for separator in _SEPARATORS
    }
    separator = max(grids, key=lambda separator: (_rows_that_fit(grids[separator]), separator == "\t"))
    grid = grids[separator]
    header = header_row(grid)
    cells = [(position, cell) for row in grid[header + 1 :] for position, cell in enumerate(row)]
    decimal = "." if separator == "," else decimal_mark(grid[header + 1 :])
    codes = {position for position, cell in cells if _CODE.fullmatch(cell)}
    width = max(map(len, grid[header:]))
    is_padded = any(f"{separator} " in line for line in lines)
    return Layout(separator, first_data_row(grid, header), grid[header], width, is_padded, decimal, codes)


def header_row(grid: Grid) -> int:
    """The first row that spans the table, so that titles and empty rows are passed over."""
    filled = [sum(map(bool, row)) for row in grid]
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    # A saved index has no name, which leaves half of a narrow table's header empty.
    header = next(
        number
        for number, count in enumerate(filled)
        if count > usual / 2 or (count and count == usual - 1 and not grid[number][0])
    )
    while filled[header] < usual and header + 1 < len(grid) and filled[header + 1] > filled[header]:
        below = grid[header + 1]
        if any(map(_NUMBER.fullmatch, below)) or not _has_number_under_name(below, grid[header + 2 :]):
            break
        header += 1
    return header


def first_data_row(grid: Grid, header: int) -> int:
    """A row of units, with words above the numbers, is passed over."""
    if len(grid) < header + 3:
        return header + 1
    units, first = grid[header + 1 : header + 3]
    words = [cell for cell, below in zip(units, first, strict=False) if _NUMBER.fullmatch(below)]
    has_units = sum(word == "-" or word not in PLACEHOLDERS for word in words) > 1
    return header + 1 + (has_units and not any(_HAS_VALUE.search(cell) for cell in units))


def decimal_mark(rows: Grid) -> str:
    """A mark before exactly three digits may separate thousands, so it only breaks a tie."""

    def evidence(mark: str) -> tuple[int, int]:
        cells = [cell for row in rows for cell in row if _FRACTION[mark].fullmatch(cell)]
        return sum(not _THOUSANDS.fullmatch(cell) for cell in cells), len(cells)

    return max(".,", key=evidence)


def holds_values(names: Sequence[str]) -> bool:
    """Whether a supposed header is a row of data. Columns can be named 0, 1, 2 or by years."""
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    has_fraction = any(pattern.fullmatch(name) for name in numbers for pattern in _FRACTION.values())
    is_ascending = numbers == sorted(set(numbers), key=lambda name: (len(name.split(".")[0]), name))
    return len(numbers) > len(names) / 2 and (not is_ascending or (has_fraction and len(numbers) < 10))


def _has_number_under_name(names: Sequence[str], rows: Grid) -> bool:
    return any(_NUMBER.fullmatch(cell) for row in rows[:3] for cell in row[: len(names)])


def _rows_that_fit(grid: Grid) -> int:
    """How many rows have as many cells as the header. A wrong separator leaves out the real header."""
    header = header_row(grid) if any(map(any, grid)) else 0
    width = len(grid[header])
    if width < 2 or (header and holds_values(grid[header])):
        return 0
    fitting = sum(len(row) >= width and not any(row[width:]) for row in grid[header:])
    return fitting if fitting > 1 or not header else 0
