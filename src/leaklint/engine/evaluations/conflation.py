"""Rows that only look the same, because the analysis lost what a helper did with its arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from leaklint.engine.domain.inspection import identity_of
from leaklint.engine.domain.rows import Rows, Subset
from leaklint.engine.evaluations.model import ModelUse
from leaklint.engine.evaluations.study import Study
from leaklint.engine.semantics.coercion import tables_in


def may_be_conflated(study: Study, use: ModelUse) -> bool:
    """Whether the rows that a model predicts may be others than its training rows, which they seem to be."""
    if _is_called_both(study, use.rows):
        return True
    is_one_table = use.features.columns is use.fit.features.columns
    return not is_one_table and use.train in study.shared(_returned_for_different_arguments)


def _is_called_both(study: Study, rows: Rows) -> bool:
    """The program has a `train` and a `test`, and unknown code made them look like the same rows."""
    record = study.record
    is_disputed = any(naming.is_disputed for part in rows.parts for _, naming in record.names_along(part))
    is_vague = not rows.is_from("file", "made") or any(
        isinstance(step, Subset) and step.opaque for step in rows.steps
    )
    return is_disputed and is_vague and all(naming.role != "test" for naming in record.namings.values())


def _returned_for_different_arguments(study: Study) -> set[Rows]:
    """A helper that is given other tables of these very rows only works on those."""
    asked: dict[tuple[object, Rows], set[Hashable]] = defaultdict(set)
    for function, arguments, result in study.record.returns:
        for rows in {table.rows for table in tables_in(result)}:
            others = (it for it in arguments.values if all(table.rows != rows for table in tables_in(it)))
            asked[function, rows].add(tuple(map(identity_of, others)))
    return {rows for (_, rows), ways in asked.items() if len(ways) > 1}
