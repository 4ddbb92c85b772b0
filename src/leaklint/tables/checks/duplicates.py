"""LK701: equal rows, more often than chance explains."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from leaklint.tables.checks.chance import chance_of_equal_pair, is_beyond_chance
from leaklint.tables.keys import Overlap
from leaklint.tables.results import Leak, portion
from leaklint.tables.survey import Survey

CODE = "LK701"
_HELP = "Drop the copies before the split, or keep all copies of a row on one side."


def copies_across(train: Survey, test: Survey, names: Sequence[str]) -> Leak | None:
    overlap = train.row_tally.overlap(test.row_tally)
    if not _are_copies(overlap, train.rows * test.rows, [train, test], names):
        return None
    message = f"{portion(overlap.rows, test.rows, 'test row', exact=overlap.exact)} are also training rows"
    train_keys, test_keys = train.sample.row_keys(names), test.sample.row_keys(names)
    if (is_copy := pd.Index(test_keys).isin(train_keys)).any():
        copy = int(is_copy.argmax())
        original = int((train_keys == test_keys[copy]).argmax())
        numbers = test.sample.frame.index[copy], train.sample.frame.index[original]
        message += " (test row {:,} equals training row {:,})".format(*numbers)
    return Leak(CODE, test.name, message, _HELP)


def copies_within(table: Survey, names: Sequence[str]) -> Leak | None:
    repeats = table.row_tally.repeats()
    if not _are_copies(repeats, table.rows * (table.rows - 1) / 2, [table], names):
        return None
    copies = portion(repeats.rows, table.rows, "row", exact=repeats.exact)
    message = f"{copies} repeat an earlier row, so a random split puts copies on both sides"
    return Leak(CODE, table.name, message, _HELP)


def _are_copies(equal: Overlap, pairs: float, tables: Sequence[Survey], names: Sequence[str]) -> bool:
    """Distinct rows are counted, so that one common row, such as all zeros, counts once."""
    seen = equal.keys * equal.share
    if not names or not is_beyond_chance(seen, 0):
        return False
    chance = chance_of_equal_pair([table.sample for table in tables], names)
    return is_beyond_chance(seen, pairs * chance * equal.share)
