"""What a column's name suggests. The values always have to agree."""

from __future__ import annotations

import re
from enum import IntEnum

from leaklint.catalog.words import is_entity_column, is_time_column, words

_ID_WORDS = {"id", "uuid", "guid", "serial", "mrn"}
_COUNT_WORDS = {"n", "no", "nr", "num", "number", "count", "total", "is", "has", "new", "per"}
_CATEGORIES = {
    "area", "band", "brand", "cat", "category", "channel", "city", "class", "cluster", "code", "color",
    "colour", "condition", "country", "county", "currency", "date", "day", "department", "dept",
    "diagnosis", "disposition", "district", "education", "ethnicity", "fold", "gender", "genre", "grade",
    "hour", "industry", "kind", "label", "lang", "language", "level", "location", "make", "method", "mode",
    "model", "month", "occupation", "period", "plan", "priority", "province", "quarter", "race", "reason",
    "region", "role", "season", "sector", "segment", "sex", "size", "source", "species", "state", "status",
    "step", "subcategory", "tag", "target", "tier", "time", "topic", "type", "version", "weather", "week",
    "weekday", "year", "zip", "zone",
}  # fmt: skip
_CALENDAR_WORDS = {"year", "month", "quarter", "season", "step", "cycle", "visit", "wave"}
_UNNAMED = re.compile(r"Unnamed: \d+|index|idx|row|level_0|", re.IGNORECASE)


class Likeness(IntEnum):
    """How much a name sounds like an entity's."""

    NONE = 0
    NOUN = 1
    """Such as `device`, which can as well be a category or a measure."""
    ID = 2
    """Such as `pump_id`."""
    ENTITY_ID = 3
    """Such as `patient_id`."""


def entity_likeness(name: str) -> Likeness:
    parts = words(name)
    if not parts or parts[0] in _COUNT_WORDS or name[-1].isdigit():
        return Likeness.NONE
    if is_entity_column(name):
        is_id = len(parts) > 1 and not is_entity_column(parts[-1])
        return Likeness.ENTITY_ID if is_id or parts[-1].endswith("id") else Likeness.NOUN
    if parts[-1] in ("number", "no"):
        parts = parts[:-1] if "serial" in parts else ()
    if not parts or not _ID_WORDS.intersection((parts[0], parts[-1])):
        return Likeness.NONE
    return Likeness.NONE if _CATEGORIES.intersection(parts) else Likeness.ID


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def may_number_rows(name: str) -> bool:
    parts = words(name)
    return is_unnamed(name) or (
        bool(parts) and parts[-1] in {*_ID_WORDS, "no", "nr", "number", "index", "key"}
    )


def may_tell_time(name: str) -> bool:
    """For a column of numbers."""
    return is_time_column(name) or bool(_CALENDAR_WORDS.intersection(words(name)))
