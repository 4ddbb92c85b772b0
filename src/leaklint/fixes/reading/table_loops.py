"""Reads a fit in a loop such as `for part in [train, test]`, which each table repeats for itself."""

from __future__ import annotations

from typing import NamedTuple

from leaklint.fixes.case import Case
from leaklint.fixes.reading.counterparts import counterpart
from leaklint.fixes.reading.fits import Fit
from leaklint.fixes.reading.history import keeps_off
from leaklint.fixes.reading.nodes import columns_picked, first_access, names_in, root_of
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.refusal import present, require, the_only


class TableLoop(NamedTuple):
    header: Statement
    train: str
    training_data: str
    """The fit's argument, as it is spelled for the training table above the loop."""


def read_table_loop(case: Case, fit: Fit) -> TableLoop:
    header, table = present(fit.statement.parent), present(root_of(fit.data))
    require(header.keyword == "for" and header.binds(table.value))
    require(len(fit.call.args) == 1 and names_in(fit.data) == {table.value})
    columns = present(columns_picked(first_access(fit.data)))
    # Above the loop, the columns must be what the fit finds within it.
    for earlier in case.program.between(header, fit.statement):
        require(keeps_off(earlier, table.value, columns) and not earlier.words & {"break", "continue"})
        require(earlier.words & case.tables <= {table.value} and not earlier.words & case.program.defined)
    train, rescaling = the_only(counterpart(case, table.value, column) for column in columns)
    require(not rescaling)
    return TableLoop(header, train, fit.statement.text(fit.data, {table: train}))
