"""Models that are written from scratch, and show only in the score of their held-out rows."""

from __future__ import annotations

from leaklint.catalog.words import role_in
from leaklint.engine.domain.rows import Part
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import Frame
from leaklint.engine.record import Export, Record


def sides_of_own_models(record: Record) -> list[Export]:
    """The sides of each split whose held-out rows are scored, as they were when they were first stored.

    What the code does to them later may be for a plot. What it did before surely reaches the model.
    """
    scored = {rows.parts: site for site, rows in reversed(record.lost_scores) if rows.steps}
    if record.fits or not scored:
        return []
    first: dict[tuple[Part, ...], tuple[Site, Table]] = {}
    for binding in record.bindings:
        table = binding.value.content if isinstance(binding.value, Frame) else None
        if table and binding.execution and not table.columns.only_one and role_in(binding.name):
            first.setdefault(table.rows.parts, (binding.execution.site, table))
    return [
        Export(scored.get(parts, site), [table], is_handed_over=True)
        for parts, (site, table) in first.items()
        if parts in scored or record.role_of(table.rows) == "train"
    ]
