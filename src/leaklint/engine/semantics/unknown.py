"""Calls into code that the analysis cannot see."""

from __future__ import annotations

from leaklint.engine.domain.marks import (
    Fitted,
    Learned,
    Predicted,
    Scored,
    Swept,
    Tuned,
    Varied,
    keeping,
    only,
)
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import (
    Arguments,
    Instance,
    Scalar,
    Tool,
    Unknown,
    Value,
    marks_of,
    text_of,
    walk,
)
from leaklint.engine.record import Record
from leaklint.engine.semantics.coercion import holds_data, tables_in
from leaklint.engine.semantics.machine import Machine
from leaklint.engine.semantics.ml.library_objects import setting_marks
from leaklint.engine.semantics.ml.scoring import score_values


def _could_be_scored(record: Record, one: Table, other: Table) -> bool:
    """Predictions beside the very features that they came from are being plotted."""
    inputs = (
        record.predictions[mark.prediction].features for mark in only(one.marks | other.marks, Predicted)
    )
    return one.rows == other.rows and not any(each.columns in (one.columns, other.columns) for each in inputs)


def call_unknown(machine: Machine, callee: Value | None, arguments: Arguments) -> Value:
    values = [*([callee] if callee else []), *arguments.values]
    tables = tables_in(*values)
    record = machine.record
    models = [value for value in walk(*values) if isinstance(value, Tool | Instance)]
    if fits := only(marks_of(*models), Fitted):
        record.escaped_fits.update(mark.fit for mark in fits)
    if machine.context.loops:
        record.maybe_reset.update(model.born for model in models)
    if models:
        record.escaped_rows += [(machine.site(), table.rows) for table in tables]
        record.cross_validated.update(model.name for model in models if tables)
    predicted = [table for table in tables if only(table.columns.marks, Predicted)]
    if len(predicted) == 1 and len(tables) == 2 and _could_be_scored(record, *tables):
        score = score_values(machine, [value for value in values if holds_data(value)], machine.site())
        return Scalar(marks_of(score))
    plain = marks_of(*(value for value in values if not tables_in(value) and not isinstance(value, Tool)))
    if not tables:  # it may be making a model. A swept name would only say which one
        settings = [
            *arguments.keywords.items(),
            *(("", value) for value in (*arguments.positional, *arguments.unknown)),
        ]
        plain = plain.union(
            *(setting_marks(name, value) for name, value in settings if text_of(value) is None)
        )
    return Unknown(keeping(plain, Swept, Scored, Tuned, Varied, Learned), inputs=tuple(tables))
