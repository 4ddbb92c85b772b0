"""What names suggest. They only settle what the flow of data cannot."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

Role = Literal["train", "validation", "test"]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ROLES: dict[Role, re.Pattern[str]] = {
    "train": re.compile(r"(x|y|d|df)?(train(ing)?|trn)(x|y|s|df|set|data|loader)?|tr"),
    "validation": re.compile(
        r"(x|y|d|df)?(val|valid|validation|validate)(x|y|df|set|data|loader)?|dev|d?eval|vali|cv"
    ),
    "test": re.compile(r"(x|y|d|df)?(test(ing)?|tst)(x|y|df|set|data|loader)?|holdout|heldout|te"),
}
_TIME = {"date", "datetime", "timestamp", "time", "day", "ts", "ds", "dt", "period", "week", "dteday"}
_NOT_ROW_TIME = {
    "birth",
    "dob",
    "born",
    "of",
    "per",
    "travel",
    "duration",
    "elapsed",
    "since",
    "count",
    "total",
}
_ENTITIES = {
    "patient", "user", "customer", "client", "device", "document", "doc", "subject", "participant", "person",
    "account", "session", "speaker", "student", "member", "machine", "sensor", "player", "author", "driver",
    "employee", "household", "visitor", "recording", "video", "encounter", "uid", "cust",
}  # fmt: skip
_ENTITIES_IF_NUMBERED = {"engine"}  # by itself it names a kind
_IDENTIFIERS = {"id", "ids", "no", "nr", "num", "number", "nbr", "key", "uuid", "name", "code"}
_DATA_WORDS = {"x", "y", "data", "set", "dataset", "df", "features", "labels", "images", "targets", "loader"}
_SPLIT_WORDS = {
    "split",
    "fold",
    "kfold",
    "set",
    "dataset",
    "source",
    "partition",
    "subset",
    "year",
    "month",
    "id",
}
_ROW_PICKERS = {"idx", "idxs", "index", "indices", "indexes", "ind", "inds", "ix", "mask", "rows", "ids"}


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name.replace("hold_out", "holdout")))


@lru_cache(maxsize=4096)
def role_in(name: str) -> Role | None:
    """The part that rows of this name are meant to play, if the name tells exactly one."""
    roles = [role for role, pattern in _ROLES.items() if any(map(pattern.fullmatch, words(name)))]
    if roles == ["train", "validation"]:
        return "train"
    return roles[0] if len(roles) == 1 else None


def side_named(key: str) -> Role | None:
    """The role of a key such as "test" or "X_train", which names a side of a split and not a column."""
    telling = [word for word in words(key) if word not in _DATA_WORDS]
    return role_in(telling[0]) if len(telling) == 1 else None


def labels_a_split(column: str) -> bool:
    """Whether a column of this name says which side of a split its row is on."""
    return role_in(column) is not None or bool(_SPLIT_WORDS.intersection(words(column)))


def is_time_column(name: str) -> bool:
    parts = words(name)
    if not parts or _NOT_ROW_TIME.intersection(parts):
        return False
    if len(parts) == 1:
        return parts[0] in _TIME
    return parts[-1] == "at" or bool({"date", "datetime", "timestamp", "dt"}.intersection(parts))


def is_birth_column(name: str) -> bool:
    return any(word.startswith(("birth", "dob", "born")) for word in words(name))


def is_entity_column(name: str) -> bool:
    parts = [word for word in words(name) if word not in _IDENTIFIERS]
    entities = _ENTITIES | _ENTITIES_IF_NUMBERED if len(parts) < len(words(name)) else _ENTITIES
    return (bool(parts) and parts[-1].removesuffix("id") in entities) or parts == ["uid"]


def is_identifier(name: str) -> bool:
    return is_entity_column(name) or "id" in words(name)


def picks_rows(name: str) -> bool:
    return bool(_ROW_PICKERS.intersection(words(name)))
