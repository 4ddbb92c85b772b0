"""Which sides of a split the code has been reading, going by what it first called each value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from leaklint.catalog.words import Role, WordList, mentions, picks_rows, role_in, side_named
from leaklint.engine.domain.gathering import is_per_row
from leaklint.engine.domain.inspection import text_of, walk
from leaklint.engine.domain.marks import Compared, Predicted, Scored, has
from leaklint.engine.domain.sites import tick
from leaklint.engine.domain.values import (
    Const,
    Dataset,
    Either,
    Frame,
    Instance,
    Library,
    LibraryObject,
    Routine,
    Scalar,
    Value,
)
from leaklint.engine.record import Record
from leaklint.engine.semantics.coercion import known_table
from leaklint.engine.semantics.ml.library_objects import library_object


class SidesRead:
    def __init__(self) -> None:
        self.network: LibraryObject | None = None
        """The network that was read last."""
        self._first_names: dict[Value, tuple[Role, str]] = {}
        self._last_read: dict[Role, tuple[int, str]] = {}
        self._is_validating = False

    def note(self, record: Record, name: str, value: Value) -> None:
        """A variable, an attribute or a key is read."""
        for option in value.children() if type(value) is Either else (value,):
            if (tool := library_object(option)) and tool.entry.facts.continues:
                self.network = tool
                return
        side = self._first_names.get(value)
        if not side and (role := role_in(name)) and _may_be_rows(name, value):
            side = self._first_names[value] = _named_by_flow(record, value) or (role, name)
        if side:
            self._last_read[side[0]] = (tick(), side[1])

    def note_text(self, value: Value) -> None:
        """An argument or a key may ask for a side."""
        text = text_of(value) or ""
        if text.isidentifier() and (role := role_in(text)) and (side_named(text) or picks_rows(text)):
            self._last_read[role] = (tick(), text)

    def read_since(self, time: int) -> dict[Role, str]:
        return {role: name for role, (when, name) in self._last_read.items() if when > time}

    @property
    def has_validation(self) -> bool:
        return "validation" in self._last_read

    def tells_test(self, read: Mapping[Role, str]) -> bool:
        return "test" in read and "validation" not in read and not self._is_validating

    @contextmanager
    def validating(self) -> Iterator[None]:
        """Code that is handed validation rows may well call them `test_loader`."""
        before, self._is_validating = self._is_validating, True
        try:
            yield
        finally:
            self._is_validating = before


def _may_be_rows(name: str, value: Value) -> bool:
    if isinstance(value, Routine | Library | LibraryObject) or (
        isinstance(value, Const) and not text_of(value)
    ):
        return False
    table = known_table(value)
    is_detail = isinstance(value, Scalar) or (table and (table.selects is not None or is_per_row(table)))
    if is_detail and len(name) <= len("valid"):
        return False  # `val` is as often a value, and `valid` a mask
    is_computed = has(value.own_marks(), Scored, Predicted, Compared)
    kinds: list[WordList] = ["scores", "keeps-scores", "not-rows"]
    return not (is_computed or any(mentions(name, kind) for kind in kinds))


def _named_by_flow(record: Record, value: Value) -> tuple[Role, str] | None:
    data = value.as_dataset[1] if isinstance(value, Instance) and value.as_dataset else value
    frames = [it for it in walk(data) if isinstance(it, Frame)] if isinstance(data, Frame | Dataset) else []
    for part in frames[0].content.rows.parts[-1:] if frames else ():
        for _, naming in reversed(record.names_along(part)):
            if naming.role:
                # A side that was cut from the training rows in an unknown way is still what its name says.
                return None if naming.role == "train" else (naming.role, naming.name)
    return None
