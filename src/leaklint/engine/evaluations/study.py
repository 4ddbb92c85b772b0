"""All the evaluations of one program, and the questions about them that several rules ask."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import tee
from typing import Any, TypeVar

from leaklint.catalog.words import Role, qualifiers, role_in, words
from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.relations import (
    Separation,
    contains,
    incomparable_cuts,
    overlaps,
    related,
    separation,
)
from leaklint.engine.domain.rows import (
    NAMED_BY_SCORE,
    Part,
    Rows,
    RowSource,
    Side,
    Step,
    Subset,
    Where,
    complement,
)
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.evaluations.aliases import finally_tested
from leaklint.engine.evaluations.model import Evaluation, ModelUse
from leaklint.engine.evaluations.own_fits import is_internal
from leaklint.engine.evaluations.scratch_models import sides_of_lost_models, sides_of_own_models
from leaklint.engine.evaluations.uses import model_uses, uses_by_unknown_models
from leaklint.engine.record import Export, Fit, Record

T = TypeVar("T")


class Study:
    def __init__(self, record: Record, *, unlabelled_held_out: bool = True) -> None:
        self.record = record
        self.separation = cache(separation)
        self.overlaps = cache(overlaps)
        self.steps_of: Callable[[Rows], frozenset[Step]] = cache(lambda rows: frozenset(rows.steps))
        self.holds_training_rows = cache(self._holds_training_rows)
        self.model_uses = list(model_uses(record))
        self._shared: dict[object, Any] = {}
        self._searched: dict[tuple[Rows, ...], Iterator[tuple[Site, Rows]]] = {}
        evaluations = (
            self._held_out(model_use)
            for model_use in self.model_uses
            if model_use.scores or model_use.implied or unlabelled_held_out
        )
        self.internal: list[Evaluation] = []
        """Those that an estimator makes for itself while it is fitted. Its caller holds the real ones."""
        self.evaluations: list[Evaluation] = []
        found = [*filter(None, evaluations), *self._exported([*record.exports, *sides_of_own_models(record)])]
        if tested := finally_tested(record, found):
            found = [
                replace(it, role="test", name=tested[it.rows]) if it.rows in tested else it for it in found
            ]
        found += self._of_lost_models(found)
        followed = {source for evaluation in found for source in evaluation.train.sources}
        for evaluation in (*found, *self._exported(sides_of_lost_models(record, followed))):
            (self.internal if is_internal(evaluation) else self.evaluations).append(evaluation)
        self.followed = [it for it in self.evaluations if not it.is_handed_over]
        """Only these count as checked."""

    def shared(self, question: Callable[[Study], T]) -> T:
        """The answer to a question that several rules ask, worked out once."""
        if question not in self._shared:
            self._shared[question] = question(self)
        answer: T = self._shared[question]
        return answer

    def _held_out(self, model_use: ModelUse) -> Evaluation | None:
        apart = self.separation(model_use.train, model_use.rows)
        role, name = self.naming(model_use.rows, model_use.train if apart else None)
        apart = apart or self._named_apart(model_use, role)
        if not apart or model_use.is_past_a_limit or (model_use.fit.is_loaded and role != "test"):
            return None
        if (of_features := self.naming(model_use.features.rows, model_use.train))[0] == role:
            name = of_features[1] or name
        return Evaluation(
            **vars(model_use), separation=apart, role=role, name=name, is_inner=self._is_inner(model_use)
        )

    def _of_lost_models(self, found: list[Evaluation]) -> list[Evaluation]:
        """A model was lost after its fit, and some model meets the other side of that fit's split."""
        uses = uses_by_unknown_models(self.record, {it.fit.features.rows for it in found})
        evaluations = (self._held_out(it) for it in uses if any(self.separation(it.train, it.rows) or ()))
        return [replace(it, is_handed_over=True) for it in evaluations if it]

    def _named_apart(self, model_use: ModelUse, role: Role | None) -> Separation | None:
        """Rows that the flow cannot relate are apart if they are called `train` and `test`."""
        if NAMED_BY_SCORE in self.steps_of(model_use.rows):
            return Separation()
        if (
            role not in ("test", "validation")
            or not model_use.rows.parts
            or contains(model_use.train, model_use.rows)
        ):
            return None
        is_vague = not related(model_use.train, model_use.rows) or any(
            isinstance(step, Subset) and step.opaque and step not in model_use.rows.steps
            for step in model_use.train.steps
        )
        cuts = None if is_vague else incomparable_cuts(model_use.train, model_use.rows)
        if not (is_vague or cuts) or self.naming(model_use.train)[0] != "train":
            return None
        if cuts:
            return cuts
        # Held-out rows that were drawn at random make a random split, however the others were listed.
        own = (step for step in model_use.rows.steps if step not in self.steps_of(model_use.train))
        drawn = next((it for it in own if isinstance(it, Side) and it.split.kind == "random"), None)
        if drawn and related(model_use.train, model_use.rows):
            return Separation(complement((drawn,), drawn.site)[0], drawn)
        return Separation()

    def _is_inner(self, model_use: ModelUse) -> bool:
        shared = set(model_use.train.steps)
        if any(isinstance(step, Side) and not step.index and step in shared for step in model_use.rows.steps):
            return True
        along = self.record.names_along(model_use.rows.parts[-1])
        return any(
            naming.role == "train" and wider.steps != model_use.rows.parts[-1].steps
            for wider, naming in along
        )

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

    def _exported(self, exports: list[Export]) -> Iterator[Evaluation]:
        by_run: dict[str | None, dict[Rows, tuple[Export, list[Table]]]] = defaultdict(dict)
        for export in exports:
            for table in export.tables:
                by_run[export.site.context.uncalled].setdefault(table.rows, (export, []))[1].append(table)
        for sides in by_run.values():
            for train, (export, train_tables) in sides.items():
                if not self._may_be_training_rows(train):
                    continue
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
                            fit,
                            held_features,
                            held,
                            other.site,
                            [],
                            guard,
                            [],
                            apart,
                            role,
                            name,
                            is_export=True,
                            is_handed_over=export.is_handed_over or other.is_handed_over,
                        )

    def _may_be_training_rows(self, rows: Rows) -> bool:
        named = (naming.role for part in rows.parts[-1:] for _, naming in self.record.names_along(part))
        is_first_side = any(isinstance(step, Side) and step.index == 0 for step in rows.steps)
        return is_first_side or "train" in named or any(source.role == "train" for source in rows.sources)

    def _is_a_pair(self, train: Rows, held: Rows, apart: Separation) -> bool:
        if not any(apart) and not any(source.role for source in held.sources):
            return False  # any two files are apart, and two unknown paths may even be one
        roles = (self.naming(train, held)[0], self.naming(held, train)[0])
        is_also_test = any(naming.is_disputed for _, naming in self.record.names_along(held.parts[-1]))
        if roles[0] == "train" and (roles[1] in ("test", "validation") or is_also_test):
            return True
        return isinstance(apart.first, Side) and apart.first.index == 0 and roles[0] in (None, "train")

    @cached_property
    def scored(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.evaluations if evaluation.scores]

    @cached_property
    def _last_consulted(self) -> dict[tuple[Rows | None, Rows], Site]:
        """When a model of some training rows was last scored on other rows. An unknown model's are None."""
        consulted: list[tuple[Site, Rows | None, Rows]] = [
            (score.site.under(model_use.guard), model_use.train, model_use.rows)
            for model_use in self.model_uses
            for score in model_use.scores
            if score.kind != "search" and self._may_be_apart(model_use.train, model_use.rows)
            if score.kind != "logged" or score.is_read or self.naming(model_use.rows)[0] != "validation"
        ]
        consulted += [(site, None, rows) for site, rows in self.record.escaped_rows]
        predictions = self.record.predictions
        consulted += [
            (score.site, None, predictions[index].features.rows)
            for score in self.record.scores
            for index in score.predictions
            if not predictions[index].fits and score.kind == "explicit"  # as when a checkpoint is loaded
        ]
        return {(train, held): site for site, train, held in sorted(consulted, key=lambda each: each[0].time)}

    @cached_property
    def _consulted_by_source(self) -> dict[RowSource | None, list[tuple[Rows | None, Rows]]]:
        """By the sources of the study that each belongs to. A test file, under None, belongs to any."""
        found: dict[RowSource | None, list[tuple[Rows | None, Rows]]] = defaultdict(list)
        for train, held in self._last_consulted:
            is_test_file = train is None and any(source.role == "test" for source in held.sources)
            for source in [None] if is_test_file else (train or held).sources:
                found[source].append((train, held))
        return found

    def scores_untouched_rows(self, *touched: Rows, after: Site | None = None) -> bool:
        """Whether a model of these rows is scored on rows that are apart from all of them."""

        def is_later(site: Site, held: Rows) -> bool:
            # The made-up arguments of a function that nobody calls are no rows of the program.
            is_made_up = site.context.uncalled and held.is_from("opaque")
            if after is None:
                return not (is_made_up and all(rows.is_from("file") for rows in touched))
            is_alongside = site.shares_a_loop_with(after)
            is_watched = is_alongside and self.naming(held)[0] == "validation"
            if is_watched and after.context.loops[-1] not in site.context.loops:
                is_watched = not _are_sides_of_one_split(touched[0].steps, held.steps)
            if is_watched or (is_alongside and not compatible(site.guard, after.guard)):
                return False  # they are watched on each pass or on another path, and give no last word
            return site.time > after.time and not (is_made_up and not after.context.uncalled)

        return any(is_later(site, held) for site, held in self._untouched(touched))

    def _untouched(self, touched: tuple[Rows, ...]) -> Iterator[tuple[Site, Rows]]:
        """Many scores ask about the same rows, so what one has searched is kept for the next."""
        if touched not in self._searched:
            self._searched[touched] = self._find_untouched(touched)
        self._searched[touched], found = tee(self._searched[touched])
        return found

    def _find_untouched(self, touched: tuple[Rows, ...]) -> Iterator[tuple[Site, Rows]]:
        for source in {None, *(source for rows in touched for source in rows.sources)}:
            for train, held in self._consulted_by_source.get(source, ()):
                is_apart = self.separation if train is None else self._may_be_apart
                if not held.is_from("positions") and all(
                    is_apart(rows, held) and not self._is_test_set_again(rows, held) for rows in touched
                ):
                    yield self._last_consulted[train, held], held

    def _is_test_set_again(self, earlier: Rows, later: Rows) -> bool:
        """A test set that is read again is no second one, unless a name such as `final_test` says so."""
        is_lost = earlier.is_from("opaque") or later.is_from("opaque")
        is_read_again = all(source.role == "test" for source in (*earlier.sources, *later.sources))
        is_cut_from_training_rows = any(source.role == "train" for source in earlier.sources)
        if related(earlier, later) or is_cut_from_training_rows or not (is_lost or is_read_again):
            return False
        (role, name), (later_role, later_name) = self.naming(earlier), self.naming(later)
        return role == later_role == "test" and qualifiers(later_name or "") <= qualifiers(name or "")

    def _may_be_apart(self, first: Rows, second: Rows) -> bool:
        """Rows that are not shown to overlap get the benefit of the doubt, where that keeps a rule silent."""
        if self.separation(first, second) or not related(first, second):
            return True
        one, other = self.steps_of(first), self.steps_of(second)
        ours, theirs = one - other, other - one
        if _are_sides_of_one_split(ours, theirs):
            return True  # further pieces may be of other groups, which one pass of a loop stands for too
        are_drawn = all(any(isinstance(step, Side) for step in own) for own in (ours, theirs))
        return not (are_drawn or self.overlaps(first, second) or self.overlaps(second, first))

    def _is_named_by_file(self, rows: Rows) -> bool:
        return any(it.is_of_file for part in rows.parts[-1:] for _, it in self.record.names_along(part))

    def _is_named_by_a_helper(self, evaluation: Evaluation) -> bool:
        """A function that nobody calls hands some of its rows to a parameter that is called test."""
        part = evaluation.rows.parts[-1]
        telling = [(wider, it) for wider, it in self.record.names_along(part) if it.role == "test"]
        is_handed_on = bool(telling) and all(wider.steps and it.is_of_parameter for wider, it in telling)
        return is_handed_on and bool(evaluation.site.context.uncalled) and part.source.kind == "opaque"

    def has_training_side(self, rows: Rows) -> bool:
        """Whether the program calls other rows of the same table its training rows."""
        return any(related(train, rows) and self.separation(train, rows) for train in self._named_train)

    def _holds_training_rows(self, rows: Rows) -> bool:
        """Whether the program calls some of these its training rows, whatever it calls the whole."""
        return any(contains(rows, train) for train in self._named_train)

    @cached_property
    def _named_train(self) -> list[Rows]:
        return [Rows((Part(*key),)) for key, naming in self.record.namings.items() if naming.role == "train"]

    def is_test_set(self, evaluation: Evaluation) -> bool:
        if evaluation.is_fold or evaluation.role == "train" or self._has_outer_test_set(evaluation):
            return False
        if _is_called_a_fold(evaluation) or self._is_named_by_a_helper(evaluation):
            return False
        if self._is_named_by_file(evaluation.rows):  # beside another test set, they are validation rows
            return self._are_all_tests_named_by_file
        if evaluation.role == "validation":  # unless they lie inside the test set
            tests = self._scored_tests.get(evaluation.rows.parts[0].source.root(), ())
            return bool(evaluation.scores) and any(
                contains(rows, evaluation.rows) and rows != evaluation.rows for rows in tests
            )
        # The caller of a function that nobody here calls may keep a test set of its own.
        is_only_score = self.scored_parts == {evaluation.rows.parts} and not evaluation.site.context.uncalled
        return evaluation.role == "test" or (bool(evaluation.scores) and is_only_score)

    @cached_property
    def _are_all_tests_named_by_file(self) -> bool:
        return all(self._is_named_by_file(it.rows) for it in self.evaluations if it.role == "test")

    @cached_property
    def _scored_tests(self) -> dict[RowSource, set[Rows]]:
        by_source = defaultdict(set)
        for it in self.scored:
            for source in it.rows.sources if it.role == "test" and self.separation(it.train, it.rows) else ():
                by_source[source].add(it.rows)
        return by_source

    def _has_outer_test_set(self, evaluation: Evaluation) -> bool:
        """Whether these rows come from the training side of a split whose other side is the test set."""
        source, steps, _ = evaluation.rows.parts[-1]
        if source.kind == "opaque" and source.role == "train" and any(it != source for it in self._tested):
            return True  # unknown code made that split
        others = (
            self.record.namings.get((source, (*steps[:at], replace(step, index=1))))
            for at, step in enumerate(steps)
            if isinstance(step, Side) and step.index == 0 and step in self.steps_of(evaluation.train)
        )
        return any(naming and naming.role == "test" for naming in others)

    @cached_property
    def _tested(self) -> set[RowSource]:
        return {it.rows.parts[-1].source for it in self.scored if it.role == "test"}

    @cached_property
    def scores_an_outer_test_set(self) -> bool:
        return any(it.role == "test" and not (it.is_inner or it.is_fold) for it in self.scored)

    @cached_property
    def scored_parts(self) -> set[tuple[Part, ...]]:
        return {evaluation.rows.parts for evaluation in self.scored}


def _are_sides_of_one_split(train: Collection[Step], held: Collection[Step]) -> bool:
    """The first steps take the training side of a split that the others take a held-out side of."""
    return any(isinstance(it, Side) and it.index and replace(it, index=0) in train for it in held)


def _is_called_a_fold(evaluation: Evaluation) -> bool:
    """The code that makes the folds was not followed, so only the rows' name or their column's tells."""
    cut = evaluation.separation.second
    column = cut.subject if isinstance(cut, Where) and isinstance(cut.subject, str) else ""
    name = (evaluation.name or "") if evaluation.role else column
    return "fold" in words(name) or (not evaluation.role and role_in(name) == "validation")


def _features_and_labels(tables: list[Table]) -> tuple[Table, Table | None]:
    features = next((table for table in tables if not table.columns.only_one), tables[0])
    return features, next(
        (table for table in tables if table is not features and table.columns.only_one), None
    )
