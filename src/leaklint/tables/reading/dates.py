"""Reads dates as people write them. A time is a number of microseconds."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ISO = "ISO8601"
_NUMERIC_DAYS = [
    f"{first}{mark}{second}{mark}{year}"
    for mark, (first, second), year in product("/-.", [("%d", "%m"), ("%m", "%d")], ["%Y", "%y"])
    if (mark, first) != (".", "%m")  # dates with dots always start with the day
]
_NAMED_DAYS = [
    form.replace("%b", month)
    for form in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%b %Y", "%b-%y")
    for month in ("%b", "%B")
]
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_LIKE_A_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?|\d\d?([-/.])\d\d?\2\d\d|(\d\d?[- ])?[A-Za-z]{3,9}[- ]\d\d?)[-\d\s/.,:+TZAPMapm]*"
)
_SHARE_THAT_MAKES_DATES = 0.9


def microseconds(times: pd.Series) -> Floats:
    universal = (times.dt.tz_convert(None) if times.dt.tz else times).to_numpy("datetime64[us]")
    return np.where(np.isnat(universal), np.nan, universal.astype(np.int64))


def parse_dates(texts: pd.Series, form: str) -> Floats:
    """Spreadsheets leave the clock out at midnight, and leave ISO dates as they are."""
    if form == ISO and getattr(texts.dtype, "storage", None) == "pyarrow":
        with suppress(ValueError):  # Arrow is many times quicker, but gives up at any irregular text
            return microseconds(texts.astype("timestamp[us][pyarrow]").astype("datetime64[us]"))
    forms = [ISO] if form == ISO else [*(form + clock for clock in _CLOCKS if "%H" not in form), form, ISO]
    times = np.full(len(texts), np.nan)
    unread = texts.notna().to_numpy()
    for candidate in forms:
        if unread.any():
            rest = texts if unread.all() else texts[unread]
            parsed = pd.to_datetime(rest, format=candidate, errors="coerce", utc=True, cache=False)
            times[unread] = microseconds(parsed)
            unread = unread & np.isnan(times)
    return times


def date_forms(texts: pd.Series) -> list[str]:
    """The forms that read most of the texts. There are several when day and month cannot be told apart."""
    enough = _SHARE_THAT_MAKES_DATES * len(texts)
    if sum(bool(_LIKE_A_DATE.fullmatch(text)) for text in texts) < enough:
        return []
    others = texts[np.isnan(parse_dates(texts, ISO))]
    if others.empty:
        return [ISO]
    has_words = any(re.search("[A-Za-z]{3}", text) for text in others)
    unread = {
        form: np.isnan(parse_dates(others, form)).sum()
        for form in (_NAMED_DAYS if has_words else _NUMERIC_DAYS)
    }
    fewest = min(unread.values())
    if len(texts) - fewest < enough:
        return []
    return [ISO] if fewest == len(others) else [form for form in unread if unread[form] == fewest]
