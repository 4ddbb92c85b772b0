"""Runs every check on a training table and, if there is one, a test table."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from leaklint.tables.checks import entities, resolution
from leaklint.tables.facts import Facts
from leaklint.tables.results import Audit, Remark, amount, listed
from leaklint.tables.survey import Survey
from leaklint.tables.table import Roles, Table

ASSUMED_TEST_SHARE = 0.2


def audit_frames(
    train: pd.DataFrame,
    test: pd.DataFrame | None = None,
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
) -> Audit:
    """The tables are called "train" and "test" in the result. Raises `TableError`."""
    test_table = None if test is None else Table.of("test", test)
    return audit(Table.of("train", train), test_table, Roles(target, group, time))


def audit(train: Table, test: Table | None, roles: Roles) -> Audit:
    tables = [train, test] if test else [train]
    facts = Facts(tables, roles)
    judged = facts.test or facts.train
    resolved, description = facts.resolution(ASSUMED_TEST_SHARE)
    copies = facts.copies()
    if copies and not test:  # nothing shows that a lone table will be split at random
        copies = copies._replace(severity="warning")
    leaks = (
        copies,
        facts.shared_entities(),
        facts.overlapping_periods(),
        facts.telltale_features(),
        resolution.weak_test_set(judged.name, resolved, description),
    )
    opening = "" if test else f"With {ASSUMED_TEST_SHARE:.0%} of this table held out, "
    closing = f"{opening}{description}."
    notes = (
        *(Remark(table.name, note) for table in tables for note in table.notes),
        *_role_notes(facts),
        *(note for survey in facts.surveys for note in _sampling_notes(survey)),
        Remark(judged.name, closing[0].upper() + closing[1:]),
    )
    return Audit(tuple(filter(None, leaks)), resolved, notes, (*facts.plan.gaps, *_gaps(facts)))


def _role_notes(facts: Facts) -> Iterator[Remark]:
    """What was inferred, and which checks had nothing to go on."""
    roles, name = facts.plan.roles, facts.train.name
    if not roles.target:
        yield Remark(
            name, "No target was named, so no feature was checked against it (LK704); pass --target."
        )
    if facts.entity and not facts.test:
        yield Remark(name, f"{entities.grouping(facts.train, facts.entity)}: split by that column.")
    elif facts.entity and not roles.group:
        yield Remark(name, f"`{facts.entity}` was taken to name entities; --group chooses another column.")
    elif not facts.entity:
        yield Remark(name, "No entity id repeats, so rows count as independent (LK702); --group names one.")
    if facts.order and not roles.time:
        yield Remark(name, f"This is a time series: {facts.order.describe(roles.target)}.")
    elif facts.test and not roles.time:
        yield Remark(
            name, "No time order shows, so periods were not compared (LK703); --time names a column."
        )


def _sampling_notes(survey: Survey) -> Iterator[Remark]:
    if len(survey.sample) < survey.rows:
        yield Remark(
            survey.name,
            f"All {survey.rows:,} rows were read. Features, and the chance of equal rows, were judged on a "
            f"random sample of {len(survey.sample):,}.",
        )
    counted = {"distinct rows": survey.row_tally} | {
        f"values of `{name}`": it for name, it in survey.ids.items()
    }
    for what, tally in counted.items():
        if not tally.exact:
            yield Remark(survey.name, f"A random sample of {tally.share:.0%} of the {what} was compared.")


def _gaps(facts: Facts) -> Iterator[Remark]:
    roles = facts.plan.roles
    for survey in facts.surveys:
        if survey.late_columns:
            late = listed(list(survey.late_columns))
            yield Remark(survey.name, f"the first rows do not have {late}: those columns were skipped")
        if roles.time and (count := survey.rows_without_time[roles.time]):
            yield Remark(
                survey.name, f"`{roles.time}` is empty in {amount(count, 'row')}: they have no period"
            )
        if roles.group and (count := survey.rows - survey.ids[roles.group].rows):
            yield Remark(
                survey.name, f"`{roles.group}` is empty in {amount(count, 'row')}: they have no entity"
            )
    if roles.target and facts.train.sample.values(roles.target).nunique() < 2:
        yield Remark(facts.train.name, f"`{roles.target}` does not vary: no feature was checked against it")
    if not facts.plan.compared:
        yield Remark(facts.train.name, "there are no columns but row numbers: rows were not compared")
