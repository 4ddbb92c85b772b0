"""Scores that the code must be computing, where their arithmetic, rows or network were not followed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Literal

from leaklint.catalog.words import Role, mentions, role_in
from leaklint.engine import limits
from leaklint.engine.domain.gathering import is_blank
from leaklint.engine.domain.inspection import marks_of, resolved
from leaklint.engine.domain.marks import NO_MARKS, Compared, Fitted, Marks, Predicted, Scored, has, only
from leaklint.engine.domain.relations import related, separation
from leaklint.engine.domain.rows import NAMED_BY_SCORE, Rows, RowSource, Side, rows_of_length
from leaklint.engine.domain.sites import Site, tick
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import (
    Const,
    Either,
    Entries,
    Frame,
    LibraryObject,
    Map,
    Scalar,
    Seq,
    Unknown,
    Value,
)
from leaklint.engine.record import Fit, Prediction, Record, Score
from leaklint.engine.semantics.machine import Machine
from leaklint.engine.semantics.ml.scoring import as_score, predictions_behind


class PresumedScore:
    """Stands for whatever a round of testing computes. It is recorded once a number turns out to need it."""

    def __init__(self, machine: Machine, site: Site, predict: Callable[[], int], *, is_placed: bool) -> None:
        self._machine, self._site, self._predict = machine, site, predict
        self._may_be_a_counter = True
        self.is_placed = is_placed
        """The flow shows the predictions, and which rows they are for."""

    @cached_property
    def _marks(self) -> Marks:
        scores = self._machine.record.scores
        at_its_end = replace(self._site, time=tick())
        score = Score(at_its_end, [self._predict()], None, "implied", is_assumed=True)
        score.may_be_a_counter = self._may_be_a_counter
        scores.append(score)
        return frozenset([Scored(len(scores) - 1)])

    def as_result(self) -> PresumedScore:
        """The score for what an evaluation returns, which is seldom anything else."""
        score = PresumedScore(self._machine, self._site, self._predict, is_placed=self.is_placed)
        score._may_be_a_counter = False
        return score

    def given_to(self, value: Value, *, is_opaque: bool = False, depth: int = 0) -> Value:
        """The value with this score on its numbers. If `is_opaque`, unknown values are numbers too."""
        inner = partial(self.given_to, is_opaque=is_opaque, depth=depth + 1)
        value = resolved(value)
        if not isinstance(value, Seq | Map | Either):
            return self._on_number(value, is_opaque)
        if is_opaque and not depth and isinstance(value, Map) and not value.children():
            return Scalar(self._marks)  # it was filled out of sight
        if depth >= limits.DEEPEST_JOIN:
            return value
        new = {child: inner(child) for child in value.children() if not isinstance(child, Const)}
        if all(resolved(old) is it for old, it in new.items()):
            return value
        if isinstance(value, Either):
            return Either(tuple((guard, new.get(it, it)) for guard, it in value.options))
        if isinstance(value, Seq):
            known, more = (tuple(new.get(it, it) for it in items) for items in value.content[:2])
            return Seq(value.content._replace(known=known, more=more))
        entries = {key: new.get(it, it) for key, it in value.content.known.items()}
        return Map(Entries(entries, tuple((key, new.get(it, it)) for key, it in value.content.more)))

    def _on_number(self, value: Value, is_opaque: bool) -> Value:
        marks = without_presumptions(self._machine.record, value.own_marks())  # the outer round says more
        is_tally = isinstance(value, Frame) and is_blank(value.content) and value.content.shape != "index"
        is_number = isinstance(value, Scalar) and not value.text and not value.condition
        if isinstance(value, Scalar) and value.size and rows_of_length(value.size):
            is_number = False  # a count of rows
        elif isinstance(value, Unknown):
            is_number = is_opaque or has(value.marks, Scored, Predicted, Compared)
        if not (is_tally or is_number) or self._is_accounted_for(marks):
            return value
        return Scalar(as_score(self._machine, marks) | self._marks)

    def _is_accounted_for(self, marks: Marks) -> bool:
        record = self._machine.record
        behind = (record.predictions[index] for index in predictions_behind(self._machine, marks))
        return any(each.trains or _side_of(record, each) for each in behind)


def presumed_score(
    machine: Machine, site: Site, first: int, read: Mapping[Role, str], network: LibraryObject | None
) -> PresumedScore | None:
    """For the code that began at `site`, made the predictions from `first` on, and read these sides."""
    record = machine.record
    if len(record.predictions) == first and not read:
        return None
    recent = range(
        max(first, len(record.predictions) - limits.MOST_PREDICTIONS_CARRIED), len(record.predictions)
    )
    trained = _latest_training(record)
    since = trained.time if trained else 0
    made = {
        at: each for at in recent if (each := record.predictions[at]).site.time > since and not each.trains
    }
    if trained and trained.time > site.time and not made:
        return None
    sides = {side: at for at, each in made.items() if (side := _side_of(record, each, is_named=bool(read)))}
    if sides:
        is_clear = len(sides) == 1 and "train" not in sides and trained
        return PresumedScore(machine, site, lambda: max(sides.values()), is_placed=True) if is_clear else None
    if not read or not network or not (_share_a_loop(trained, site) or (made and not trained)):
        return None
    predict = cache(partial(_presume_prediction, machine, site, network, read["test"], trained))
    return PresumedScore(machine, site, predict, is_placed=False)


def _latest_training(record: Record) -> Site | None:
    """The latest step of a network's training, whether or not the network was followed."""
    fits = [record.fits[index].site for index in _latest_network_fit(record)]
    lost = [it.site for it in record.lost[-limits.MOST_FITS_REMEMBERED :] if mentions(it.name, "trains")]
    return max((*fits, *lost), key=lambda site: site.time, default=None)


def _latest_network_fit(record: Record) -> list[int]:
    """A round of testing may fit small models of its own, on the network's embeddings."""
    recent = range(len(record.fits))[-limits.MOST_FITS_REMEMBERED :]
    return [index for index in recent if record.fits[index].continues][-1:]


def _side_of(
    record: Record, prediction: Prediction, *, is_named: bool = False
) -> Role | Literal["fold"] | None:
    """The side that the flow shows a trained model to predict. If `is_named`, the call says test."""
    rows = prediction.features.rows
    if not prediction.fits or not rows.parts:
        return None
    if not record.fits[prediction.fits[-1].fit].continues:
        return "validation" if record.role_of(rows) == "validation" else None
    if any(isinstance(step, Side) and step.split.is_fold for step in rows.steps):
        return "fold"
    role = record.role_of(rows)
    train = record.fits[prediction.fits[-1].fit].features.rows
    if role == "train":
        return role if train == rows and not _may_stand_for_both_sides(record, rows) else None
    is_cut_vaguely = is_named and related(train, rows) and not separation(train, rows)
    return (
        role if (role == "validation" and not is_cut_vaguely) or (role and separation(train, rows)) else None
    )


def _may_stand_for_both_sides(record: Record, rows: Rows) -> bool:
    """Unknown code can make the test rows look like the training rows."""
    if any(isinstance(step, Side) for step in rows.steps):
        return False
    return bool(rows.steps) or all(naming.role != "test" for naming in record.namings.values())


def _presume_prediction(
    machine: Machine, site: Site, network: LibraryObject, name: str, trained: Site | None
) -> int:
    record = machine.record
    if trained and all(record.fits[index].site is not trained for index in _latest_network_fit(record)):
        unseen = _presumed_rows(trained)
        record.fits.append(
            Fit(trained, network.name, unseen, None, NO_MARKS, network.born, predictive=False, continues=True)
        )
    features = _presumed_rows(site)
    record.name(features.rows, name, "dataset")
    fits = list(map(Fitted, _latest_network_fit(record))) if trained else []
    record.predictions.append(Prediction(site, fits, features, network))
    return len(record.predictions) - 1


def _presumed_rows(site: Site) -> Table:
    table = Table.of(RowSource("opaque", site))
    return table.with_rows(table.rows.narrowed(NAMED_BY_SCORE))


def without_presumptions(record: Record, marks: Marks) -> Marks:
    return marks.difference(mark for mark in only(marks, Scored) if record.scores[mark.score].is_presumed)


def _share_a_loop(trained: Site | None, site: Site) -> bool:
    return trained is not None and not set(trained.context.loops).isdisjoint(site.context.loops)


def note_blind_best(machine: Machine, name: str, value: Value) -> None:
    """A training loop keeps the best of a number that is not known to be any rows' score."""
    is_score = mentions(name, "best") and mentions(name, "scores") and role_in(name) in (None, "test")
    if not is_score or not isinstance(value, Scalar | Frame):
        return
    site = machine.site()
    is_followed = has(marks_of(value) | machine.control, Scored, Predicted, Compared)
    if not is_followed and _share_a_loop(_latest_training(machine.record), site):
        machine.record.blind_choices.append(site)
