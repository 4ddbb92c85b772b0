"""LK705: how many independent rows a test set has, and what difference in score they can resolve."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.core.report import Resolution
from leaklint.tables.checks.duplicates import copies_within
from leaklint.tables.results import Leak, amount
from leaklint.tables.survey import Survey

CODE = "LK705"
FEWEST_INDEPENDENT_ROWS = 100


def resolution_of(
    table: Survey, entity: str | None, compared: Sequence[str], held_share: float = 1
) -> tuple[Resolution, str]:
    """For a test set of that share of the table's rows, taken at random. It comes with its description."""
    held = max(1, round(table.rows * held_share))
    if entity:
        tally = table.ids[entity]
        units, exact, unit = tally.distinct + table.rows - tally.rows, tally.exact, f"values of `{entity}`"
    elif copies_within(table, compared):
        units, exact, unit = table.row_tally.distinct, table.row_tally.exact, "distinct rows"
    else:
        units, exact, unit = table.rows, True, ""
    # An honest split holds out whole entities, and all copies of a row.
    resolution = Resolution(max(1, round(units * held_share)))
    counted = f" ({unit} among {amount(held, 'row')})" if unit else ""
    return resolution, (
        f"{amount(resolution.independent_rows, 'independent test row', exact=exact)}{counted} "
        f"can resolve a difference in score of about {resolution.difference:.2g}"
    )


def weak_test_set(table: str, resolution: Resolution, description: str) -> Leak | None:
    if resolution.independent_rows >= FEWEST_INDEPENDENT_ROWS:
        return None
    advice = "Hold out more, or cross-validate, and report an interval with the score."
    return Leak(CODE, table, f"The test set is small: {description}", advice)
