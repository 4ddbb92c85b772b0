"""Turns a column into plain numbers or plain text, however its file spells them."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import (
    infer_dtype,
    is_datetime64_any_dtype,
    is_float_dtype,
    is_numeric_dtype,
    is_string_dtype,
)

from leaklint.tables.reading.dates import ISO, Floats, date_forms, microseconds, parse_dates

Kind = Literal["number", "time", "text"]

PLACEHOLDERS = frozenset(
    {"", "-", "--", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"}
)
LONG_INTEGER = 1e15
"""From here on, a float cannot be trusted to keep two ids apart."""

_PROBED_VALUES = 400
_SHARE_THAT_MAKES_NUMBERS = 0.9
_ORNAMENTS = "[$€£¥%'\u2019 \u00a0\u202f]"
_LIKE_A_NUMBER = re.compile(r"\W*\d[^-:/a-z]*(e[-+]?\d+)?|true|false", re.IGNORECASE)
_TRUTHS = {"true": "1", "false": "0"}


class Spelling(NamedTuple):
    kind: Kind
    forms: tuple[str, ...]
    """The decimal marks or date formats that fit, the likeliest first."""


def spelling_of(column: pd.Series, decimal: str) -> Spelling | None:
    """None for a column that is empty."""
    if is_datetime64_any_dtype(column):
        return Spelling("time", (ISO,))
    if is_numeric_dtype(column):
        return Spelling("number", (decimal,)) if column.count() else None
    texts = probe(column)
    if texts.empty:
        return None
    if sum(bool(_LIKE_A_NUMBER.fullmatch(text)) for text in texts) >= _SHARE_THAT_MAKES_NUMBERS * len(texts):
        marks = dict.fromkeys((decimal, ".", ","))
        read = {mark: np.isfinite(_parse_numbers(texts, mark)).mean() for mark in marks}
        mark = max(read, key=read.__getitem__)
        if read[mark] >= _SHARE_THAT_MAKES_NUMBERS:
            return Spelling("number", (mark,))
    forms = date_forms(texts)
    return Spelling("time", tuple(forms)) if forms else Spelling("text", ())


def probe(column: pd.Series) -> pd.Series:
    """Some of the column's texts, from all over it."""
    present = np.flatnonzero(column.notna().to_numpy())
    chosen = np.random.default_rng(0).choice(present, min(len(present), _PROBED_VALUES), replace=False)
    return plain_text(column.iloc[chosen]).dropna()


def plain_text(column: pd.Series) -> pd.Series:
    """Without padding, and with placeholders as missing values."""
    texts = column.astype("string").str.strip()
    if is_float_dtype(column):  # gaps turn a column of whole numbers into floats
        texts = texts.str.removesuffix(".0")
    return texts.mask(texts.isin(PLACEHOLDERS))


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the distinct texts, so that each is handled once. Missing is -1."""
    if column.dtype == object and infer_dtype(column) != "string":
        column = column.map(_as_text, na_action="ignore")
    codes, distinct = pd.factorize(column)
    return codes, plain_text(pd.Series(distinct))


def numbers(column: pd.Series, spelling: Spelling) -> Floats:
    """NaN stands for what is missing, and for what is not of the column's kind."""
    if is_datetime64_any_dtype(column):
        return microseconds(column)
    if is_numeric_dtype(column) and spelling.kind == "number":
        return _floats(column)
    if spelling.forms[0] == ISO and is_string_dtype(column):
        times = parse_dates(column, ISO)  # quicker than finding the distinct ones
        if np.isnan(times).sum() == column.isna().sum():
            return times
    codes, texts = distinct_texts(column)
    parse = parse_dates if spelling.kind == "time" else _parse_numbers
    values = np.append(parse(texts, spelling.forms[0]), np.nan).take(codes)
    if column.dtype == object and spelling.kind == "number":  # real numbers have no decimal mark to read
        is_float = np.fromiter((isinstance(cell, float) for cell in column), bool, len(column))
        values[is_float] = column[is_float]
    return values


def text_values(column: pd.Series) -> pd.Series:
    codes, texts = distinct_texts(column)
    return pd.Series(texts.array.take(codes, allow_fill=True), column.index)


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parse_numbers(texts: pd.Series, decimal: str) -> Floats:
    thousands = "," if decimal == "." else "."
    bare = (
        texts.str.replace(_ORNAMENTS, "", regex=True).str.replace("\u2212", "-").str.lower().replace(_TRUTHS)
    )
    bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    whole = rf"(?:\d{{1,15}}|\d{{1,3}}(?:[{thousands}]\d{{3}}){{1,4}})"
    is_number = bare.str.fullmatch(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?")
    plain = bare.where(is_number.fillna(False)).str.replace(thousands, "").str.replace(decimal, ".")
    return _floats(plain.astype("Float64"))


def _floats(column: pd.Series) -> Floats:
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan), np.float64)
