"""Containers that carry features and labels together: loaders, datasets and boosting matrices."""

from __future__ import annotations

from leaklint.engine.domain.rows import Subset
from leaklint.engine.domain.sites import Loop
from leaklint.engine.domain.sizes import ONE, ZERO, Size
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import (
    Arguments,
    Dataset,
    Frame,
    Instance,
    Scalar,
    Seq,
    Unknown,
    Value,
    resolved,
)
from leaklint.engine.semantics.calls import Call, invoke
from leaklint.engine.semantics.coercion import (
    as_frame,
    as_one_row,
    as_table,
    features_and_labels,
    gathered,
    known_table,
    made_in,
    tables_in,
    with_each_table,
)
from leaklint.engine.semantics.frames.indexing import select_rows
from leaklint.engine.semantics.machine import Machine


def as_dataset(machine: Machine, value: Value) -> Value:
    """The value with its tables in view. An object of the user's shows them through `__getitem__`."""
    value = resolved(value)
    if isinstance(value, Unknown):
        return as_frame(value) or value
    method = machine.own_method(value, "__getitem__") if isinstance(value, Instance) else None
    if method is None:
        return value

    def one_item(loop: Loop) -> Value:
        loop.start, loop.step = ZERO, ONE
        item = machine.call(method, Arguments([Scalar(size=Size.of(loop))]))
        return with_each_table(
            item, lambda table: as_one_row(table) if made_in(loop, table) else gathered(table, early=True)
        )

    item = machine.repeatedly(one_item)
    if tables_in(item):
        return Dataset(item)
    held = tables_in(value)
    return Dataset(Frame(held[0].with_columns(held[0].columns.blurred()))) if held else Unknown()


def data_and_labels(
    machine: Machine, data: Value | None, labels: Value | None
) -> tuple[Table | None, Table | None]:
    """The tables behind the `X` and `y` of a fit, where `X` may hold both."""
    data = data and as_dataset(machine, data)
    if isinstance(data, Dataset):
        data, inner = features_and_labels(data)
        labels = labels or inner
    return as_table(data), as_table(labels)


def dataset(call: Call) -> Value:
    arrays, labels = call.get("arrays"), call.get("labels")
    data = as_dataset(call.machine, arrays or call.get("data") or Unknown())
    if not isinstance(data, Dataset):
        members = data.content.known if isinstance(data, Seq) else ()
        members = members or (() if labels else _unzipped(data))
        item = Seq.of(*(as_frame(member) or member for member in members)) if len(members) > 1 else data
        data = Dataset(Seq.of(as_frame(data) or data, as_frame(labels) or labels) if labels else item)
    if key := call.get("indices"):
        return with_each_table(data, lambda table: _picked(call, table, key))
    return data


def _unzipped(examples: Value) -> tuple[Value, ...]:
    """Of a list such as `list(zip(X, y))`, a list for each place in its pairs."""
    pairs = examples.content.more if isinstance(examples, Seq) else ()
    if len(pairs) != 1 or not isinstance(pair := pairs[0], Seq) or not pair.content.is_complete:
        return ()
    return tuple(map(Seq.repeating, pair.content.known))


def _picked(call: Call, table: Table, key: Value) -> Table:
    if isinstance(key, Unknown) and not known_table(key) and not key.name:
        return table.with_rows(table.rows.narrowed(Subset(key, opaque=True)))
    return select_rows(call.machine, table, key)


def dataset_method(call: Call) -> Value:
    """A method of a dataset that does to each of its tables what the table's own method does."""

    def changed(table: Table) -> Table:
        result = invoke(
            call.machine, Frame(table), call.facts.method or call.name, *call.arguments.positional[:1]
        )
        return known_table(result) or table

    return with_each_table(call.receiver or Unknown(), changed)
