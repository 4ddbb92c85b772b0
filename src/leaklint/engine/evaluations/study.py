"""All the evaluations of one program, and the questions about them that several rules ask."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from leaklint.catalog.words import Role
from leaklint.engine import limits
from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.relations import Separation, contains, overlaps, related, separation
from leaklint.engine.domain.rows import Rows, Side
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.evaluations.model import Evaluation, Trial
from leaklint.engine.record import Export, Fit, Record, Score


class Study:
    def __init__(self, record: Record, *, unlabelled_held_out: bool = True) -> None:
        self.record = record
        self.separation = cache(separation)
        self.overlaps = cache(overlaps)
        self.trials = list(self._trials())
        evaluations = (self._held_out(trial) for trial in self.trials if trial.scores or unlabelled_held_out)
        self.evaluations = [*filter(None, evaluations), *self._exported()]

    def _trials(self) -> Iterator[Trial]:
        scores: dict[int, list[Score]] = defaultdict(list)
        for score in self.record.scores:
            for index in score.predictions if score.kind != "loss" else ():
                scores[index].append(score)
        for index, prediction in enumerate(self.record.predictions):
            for fitted in prediction.fits[-limits.MOST_FITS_REMEMBERED :] if not prediction.trains else ():
                fit = self.record.fits[fitted.fit]
                guard = fitted.guard | fit.site.guard
                if compatible(guard, prediction.site.guard):
                    for rows, its_scores in _by_rows(prediction.features.rows, scores[index]).items():
                        yield Trial(
                            fit,
                            prediction.features,
                            rows,
                            prediction.site,
                            its_scores,
                            guard | prediction.site.guard,
                        )

    def _held_out(self, trial: Trial) -> Evaluation | None:
        apart = self.separation(trial.train, trial.rows)
        if not apart:
            return None
        role, name = self.naming(trial.rows, trial.train)
        if (of_features := self.naming(trial.features.rows, trial.train))[0] == role:
            name = of_features[1] or name
        return Evaluation(**vars(trial), separation=apart, role=role, name=name)

    def naming(self, rows: Rows, apart_from: Rows | None = None) -> tuple[Role | None, str | None]:
        """The role and the name that the program gives these rows, since they were put apart."""
        if not rows.parts:
            return None, None
        part = rows.parts[-1]
        namings = [
            naming
            for wider, naming in self.record.names_along(part)
            if apart_from is None or wider.steps == part.steps or self.separation(apart_from, Rows((wider,)))
        ]
        telling = next((naming for naming in reversed(namings) if naming.role), None)
        if telling:
            return telling.role, telling.name
        is_own_source = apart_from is not None and part.source.root() not in apart_from.sources
        return part.source.role if is_own_source else None, namings[-1].name if namings else None

    def _exported(self) -> Iterator[Evaluation]:
        by_run: dict[str | None, dict[Rows, tuple[Export, list[Table]]]] = defaultdict(dict)
        for export in self.record.exports:
            for table in export.tables:
                by_run[export.site.context.uncalled].setdefault(table.rows, (export, []))[1].append(table)
        for sides in by_run.values():
            for train, (export, train_tables) in sides.items():
                for held, (other, held_tables) in sides.items():
                    apart = self.separation(train, held)
                    if (
                        apart
                        and compatible(export.site.guard, other.site.guard)
                        and self._is_a_pair(train, held, apart)
                    ):
                        features, labels = _features_and_labels(train_tables)
                        fit = Fit(export.site, "a model", features, labels, frozenset(), 0, predictive=False)
                        guard, (role, name) = export.site.guard | other.site.guard, self.naming(held, train)
                        held_features = _features_and_labels(held_tables)[0]
                        yield Evaluation(
                            fit, held_features, held, other.site, [], guard, apart, role, name, True
                        )

    def _is_a_pair(self, train: Rows, held: Rows, apart: Separation) -> bool:
        roles = (self.naming(train, held)[0], self.naming(held, train)[0])
        if roles[0] == "train" and roles[1] in ("test", "validation"):
            return True
        return isinstance(apart.first, Side) and apart.first.index == 0 and roles[0] in (None, "train")

    @cached_property
    def scored(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.evaluations if evaluation.scores]

    @cached_property
    def _last_consulted(self) -> dict[tuple[Rows | None, Rows], int]:
        """When a model of some training rows was last scored on other rows. An unknown model's are None."""
        consulted: list[tuple[int, Rows | None, Rows]] = [
            (score.site.time, trial.train, trial.rows)
            for trial in self.trials
            for score in trial.scores
            if score.kind != "search" and self._may_be_apart(trial.train, trial.rows)
        ]
        consulted += [(site.time, None, rows) for site, rows in self.record.escaped_rows]
        predictions = self.record.predictions
        consulted += [
            (score.site.time, None, predictions[index].features.rows)
            for score in self.record.scores
            for index in score.predictions
            if not predictions[index].fits and score.kind == "explicit"  # as when a checkpoint is loaded
        ]
        return {(train, held): time for time, train, held in sorted(consulted, key=lambda each: each[0])}

    def scores_untouched_rows(self, *touched: Rows, after: Site | None = None) -> bool:
        """Whether a model of these rows is scored on rows that are apart from all of them."""

        def is_untouched(train: Rows | None, held: Rows) -> bool:
            if train is None:
                is_test_file = any(source.role == "test" for source in held.sources)
                is_same_study = is_test_file or any(related(rows, held) for rows in touched)
                return is_same_study and all(self.separation(rows, held) for rows in touched)
            is_same_study = any(related(train, rows) for rows in touched)
            return is_same_study and all(self._may_be_apart(rows, held) for rows in touched)

        start = after.time if after else 0
        return any(time > start and is_untouched(*rows) for rows, time in self._last_consulted.items())

    def _may_be_apart(self, first: Rows, second: Rows) -> bool:
        """Rows of unknown origin get the benefit of the doubt, where that keeps a rule silent."""
        return not related(first, second) or bool(self.separation(first, second))

    def is_test_set(self, evaluation: Evaluation) -> bool:
        if evaluation.is_for_tuning or evaluation.role == "train":
            return False
        return evaluation.role == "test" or all(
            other.rows.parts == evaluation.rows.parts for other in self.scored
        )


def _by_rows(predicted: Rows, scores: list[Score]) -> dict[Rows, list[Score]]:
    """Predictions for many rows may be scored on only some of them."""
    groups: dict[Rows, list[Score]] = {}
    for score in scores:
        candidates = (score.rows, score.labels.rows if score.labels else None)
        narrower = (
            rows
            for rows in candidates
            if rows and contains(predicted, rows) and not contains(rows, predicted)
        )
        groups.setdefault(next(narrower, predicted), []).append(score)
    return groups or {predicted: []}


def _features_and_labels(tables: list[Table]) -> tuple[Table, Table | None]:
    features = next((table for table in tables if not table.columns.only_one), tables[0])
    return features, next(
        (table for table in tables if table is not features and table.columns.only_one), None
    )
