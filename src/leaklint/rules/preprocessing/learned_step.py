"""What a model's inputs have learned, and from which rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from leaklint.catalog.words import is_identifier, is_time_column, mentions
from leaklint.engine.domain.guards import compatible
from leaklint.engine.domain.inspection import marks_of
from leaklint.engine.domain.marks import Learned, Learning, LearningKind, Marks, Predicted, only
from leaklint.engine.domain.relations import contains
from leaklint.engine.domain.rows import RowRange, Rows, Side, Where
from leaklint.engine.domain.sites import Loop, Site
from leaklint.engine.domain.slicing import is_one_row
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import LibraryObject, Value
from leaklint.engine.evaluations.model import Evaluation
from leaklint.engine.evaluations.study import Study
from leaklint.engine.record import Fit
from leaklint.rules.leak import Leak, held_rows, judged_note, split_note


class LearnedStep:
    """A fit or a statistic whose result reaches a model that has held-out rows."""

    def __init__(self, study: Study, mark: Learned, evaluation: Evaluation, *, feeds_training: bool) -> None:
        self.study = study
        self.mark = mark
        self.learning = mark.learning
        self.evaluation = evaluation
        self.feeds_training = feeds_training
        self.is_hand_written = mark.learning.is_hand_written

    @property
    def name(self) -> str:
        what = self.learning.what
        if not self.is_hand_written:
            return f"`{what}`" if what.islower() else what
        columns = sorted(
            column for column in self.mark.about if not column.startswith("{") and column != what
        )
        of = f" of `{columns[0]}`" if len(columns) == 1 else ""
        return f"`{what}`{of}" + "".join(f" for each `{key}`" for key in self.learning.by[:1] if key)

    @property
    def held_out(self) -> str:
        return held_rows(self.evaluation)

    @property
    def rows_seen(self) -> str:
        split = self.evaluation.split_site
        is_before = split and split.time > self.learning.site.time
        return f"rows that later become {self.held_out}" if is_before else self.held_out

    @property
    def advice(self) -> str:
        if self.is_hand_written or self.learning.what.islower():
            return f"Compute {self.name} on the training rows only, and apply that result to {self.held_out}."
        if self.learning.site.node in self.study.shared(_model_fits):
            return f"Fit the {self.name} whose results make the features on the training rows only."
        if self.evaluation.is_fold:
            return f"Put {self.name} in a Pipeline with the model, so that each fold fits its own."
        return f"Split first, or put {self.name} in a Pipeline with the model."

    @property
    def saw_held_out_rows(self) -> bool:
        return self._saw(self.evaluation.rows, self.evaluation.train)

    @cached_property
    def saw_training_rows(self) -> bool:
        return self._saw(self.evaluation.train, self.evaluation.rows)

    @property
    def spared_training_rows(self) -> bool:
        rows, held = self.learning.rows, self.study.steps_of(self.evaluation.rows)
        # Where the training rows were lost, what came before the split is still both sides.
        is_unsplit = any(isinstance(step, Side) for step in held.difference(rows.steps))
        if is_unsplit and self.study.naming(rows)[0] not in ("test", "validation"):
            return False
        return bool(self.study.separation(rows, self.evaluation.train))

    def _saw(self, side: Rows, other_side: Rows) -> bool:
        return self.study.overlaps(self._rows_of_all_passes, side, ignoring=self.study.steps_of(other_side))

    @cached_property
    def _rows_of_all_passes(self) -> Rows:
        """A step within each group in turn sees every group, and a split by time cuts through them."""
        rows, cut = self.learning.rows, self.evaluation.separation.first
        if isinstance(cut, RowRange):
            is_by_time = cut.frame.order.kind == "oldest first"
        else:
            is_by_time = isinstance(cut, Where) and cut.on_time
        groups = [it for it in rows.steps if isinstance(it, Where) and isinstance(it.operand, Loop)]
        if not is_by_time or not groups or groups[0] in self.evaluation.rows.steps or self.learning.by:
            return rows
        return Rows(
            tuple(it._replace(steps=tuple(s for s in it.steps if s not in groups)) for it in rows.parts)
        )

    @cached_property
    def uses_labels(self) -> bool:
        learning, mark, fit = self.learning, self.mark, self.evaluation.fit
        if not self.is_hand_written:
            return learning.kind == "labels"
        if mark.use == "filter":
            return False
        is_of_target = bool(mark.about & fit.targets) and not (
            fit.labels and mark in fit.labels.columns.marks
        )
        if is_of_target and (learning.kind == "correlation" or learning.by):
            return True
        tested = {
            step.subject for step in learning.rows.steps if isinstance(step, Where) and step.operator == "=="
        }
        tested -= {step.subject for step in self.evaluation.rows.steps if isinstance(step, Where)}
        return bool(fit.targets.intersection(learning.by) or fit.targets & tested)

    @property
    def stays_within_entities(self) -> bool:
        """A statistic within each entity, or each date, cannot cross a split that keeps those whole."""
        evaluation, keys = self.evaluation, self.learning.by
        split, step = evaluation.split, evaluation.separation.first
        if not keys:
            return False
        if any(map(is_identifier, keys)) and (evaluation.trains_on_sequences or self.spared_training_rows):
            return True
        if any(evaluation.has_one_row_for(key, self.learning.merges) for key in keys):
            return True
        is_by_time = split.kind == "time" if split else isinstance(step, Where) and not step.incidental
        are_stacked = step is None or (
            isinstance(step, Where) and step.operator in ("==", "!=") and not step.on_time
        )
        if (is_by_time or are_stacked) and any(map(is_time_column, keys)):
            return True
        if are_stacked and any(map(is_identifier, keys)):
            return True  # nothing shows that the sides share any
        if split and split.kind == "group":
            return split.group_key in (None, *keys) or any(map(is_identifier, keys))
        return isinstance(step, Where) and step.subject in keys

    @property
    def only_places_the_cut(self) -> bool:
        step = self.evaluation.separation.first
        if not isinstance(step, Where):
            return False
        if self.mark.use != "filter":  # a rank that is tested, and is no feature
            is_tested = bool(self.learning.by) and step.one_for_each == set(self.learning.by)
            return is_tested and self.mark not in self.evaluation.fit.features.columns.marks
        bound = only(marks_of(step.operand), Learned) if isinstance(step.operand, Value) else []
        return step.subject in self.mark.about or any(mark.learning is self.learning for mark in bound)

    @property
    def only_drops_rare_kinds(self) -> bool:
        """Keeping the classes or the entities that have enough rows defines the task."""
        fit = self.evaluation.fit
        keys = self.learning.counted
        counts_kinds = any(key in fit.targets or is_identifier(key) or mentions(key, "label") for key in keys)
        return counts_kinds and self.mark not in fit.features.columns.marks

    @property
    def only_renumbers(self) -> bool:
        about = self.mark.about
        return (
            self.is_hand_written and not self.learning.by and bool(about) and all(map(is_identifier, about))
        )

    @property
    def may_be_left_out(self) -> bool:
        """Weights, strata and what another model made are seldom among columns that an unknown list picks."""
        fit, learning = self.evaluation.fit, self.learning
        read = self.mark.about.union(learning.by)
        if not self.is_hand_written or not (learning.site.context.own_fit or (read and read <= fit.targets)):
            return False
        holders = [column for column in fit.features.columns.all if self.mark in column.marks]
        return bool(holders) and all(it.name and (not it.sure or it.name[0] == "{") for it in holders)

    @property
    def summarises_one_example(self) -> bool:
        """Each held-out row is all that is left of a table of its own."""
        parts = self.evaluation.rows.parts
        return self.is_hand_written and self.spared_training_rows and all(map(is_one_row, parts))

    @property
    def needs_labels_that_are_absent(self) -> bool:
        """A file that is only predicted has no labels to learn from, even when it is stacked with others."""
        evaluation, fit = self.evaluation, self.evaluation.fit
        is_of_target = self.is_hand_written and bool(self.mark.about) and self.mark.about <= fit.targets
        if evaluation.scores or evaluation.implied or not (is_of_target or self.uses_labels):
            return False
        is_split = isinstance(evaluation.separation.second, Side)
        return not is_split and not evaluation.is_export and len(self.learning.rows.sources) > 1


def _model_fits(study: Study) -> set[object]:
    return {fit.site.node for fit in study.record.fits}


def _learned_steps(study: Study) -> list[LearnedStep]:
    """The steps that learned from held-out rows."""
    # Many models are often fitted to the very same tables.
    distinct = {
        (
            id(it.fit.features),
            id(it.fit.labels),
            id(it.features),
            it.rows,
            it.guard,
            bool(it.scores),
            it.site.context.uncalled,
        ): it
        for it in reversed(study.evaluations)
        if it.scores or not (it.is_deep or it.rows.are_simulated)
    }
    steps = (step for evaluation in reversed(distinct.values()) for step in _steps_before(study, evaluation))
    return [
        step
        for step in steps
        if step.learning.kind != "unknown"
        and step.saw_held_out_rows
        and not step.evaluation.is_one_example(step.learning.rows)
        and not step.stays_within_entities
        and not step.only_places_the_cut
        and not step.only_drops_rare_kinds
        and not step.only_renumbers
        and not step.may_be_left_out
        and not step.summarises_one_example
        and not step.needs_labels_that_are_absent
    ]


def _steps_before(study: Study, evaluation: Evaluation) -> Iterator[LearnedStep]:
    def reaches(mark: Learned, rows: Rows) -> bool:
        return mark.only_on is None or study.overlaps(mark.only_on, rows)

    fit = evaluation.fit
    training = set(only(fit.features.marks, Learned))
    if fit.labels:
        training.update(_learned_by_labels(fit.labels))
    training.update(_earlier_models(study, evaluation) if evaluation.scores else ())
    training = {mark for mark in training if reaches(mark, evaluation.train)}
    held = (mark for mark in only(evaluation.features.marks, Learned) if reaches(mark, evaluation.rows))
    marks = training.union(held)
    if evaluation.is_export:
        marks -= _of_unknown_purpose(fit.features.columns.marks | evaluation.features.columns.marks)
    for mark in sorted(marks, key=lambda mark: (mark.learning.site.time, sorted(mark.about))):
        guards = (evaluation.guard, evaluation.split_guard, mark.guard, mark.learning.site.guard)
        if all(compatible(*pair) for pair in combinations(guards, 2)):
            yield LearnedStep(study, mark, evaluation, feeds_training=mark in training)


def _earlier_models(study: Study, evaluation: Evaluation) -> Iterator[Learned]:
    """Models that were fitted on both sides, and whose outputs are now features."""
    record = study.record
    # A named column of predictions is no feature just because a list of unknown names may hold it.
    columns = (it for it in evaluation.fit.features.columns.all if it.sure or not it.name)
    for mark in {mark for column in columns for mark in only(column.marks, Predicted)}:
        prediction = record.predictions[mark.prediction]
        if not isinstance(prediction.model, LibraryObject) or prediction.model.entry.does != "model":
            continue  # a hand-written network may be pretrained on unlabelled rows on purpose
        for fitted in prediction.fits:
            learning = study.shared(_fits_as_steps)[fitted.fit]
            if contains(learning.rows, evaluation.train) and contains(learning.rows, evaluation.rows):
                yield Learned(learning, guard=fitted.guard)


def _fits_as_steps(study: Study) -> list[Learning]:
    def kind(fit: Fit) -> LearningKind:
        is_supervised = fit.labels and not fit.reconstructs and fit.labels.columns is not fit.features.columns
        return "unknown" if fit.unknown_library else "labels" if is_supervised else "features"

    return [Learning(fit.site, fit.model, fit.features.rows, kind(fit)) for fit in study.record.fits]


def _learned_by_labels(labels: Table) -> list[Learned]:
    """A statistic that draws the line between classes, or starts their codes at zero, defines the task."""
    marks = only(labels.columns.marks, Learned)
    marks = [mark for mark in marks if mark.use in ("fill", "scale") or not mark.learning.is_hand_written]
    marks = [*only(labels.row_marks, Learned), *(() if _only_shift(marks) else marks)]
    # A simulation works out its labels as it likes.
    return [mark for mark in marks if not (labels.rows.are_simulated and mark.learning.is_hand_written)]


def _of_unknown_purpose(marks: Marks) -> set[Learned]:
    """Without a model, nothing tells whether a new column is a feature, a label, a class code or a note."""
    statistics = [mark for mark in only(marks, Learned) if mark.learning.is_hand_written]
    scaling = [mark for mark in statistics if mark.use == "scale"]
    new = (mark for mark in statistics if mark.use in ("feature", "filter"))
    unknown = {mark for mark in new if not any(mentions(name, "label") for name in mark.about)}
    return unknown.union(scaling if _only_shift(scaling) else ())


def _only_shift(marks: Collection[Learned]) -> bool:
    return bool(marks) and all(mark.learning.what == "min" for mark in marks)


class Mistake(NamedTuple):
    """A step that a rule fires on, with the most telling of the models that it reaches."""

    step: LearnedStep
    only_affects_tuning: bool
    """Untouched rows give an honest score all the same."""

    def leak(self, code: str, message: str, advice: str | None = None, site: Site | None = None) -> Leak:
        step, learning = self.step, self.step.learning
        trace = [
            split_note(
                step.evaluation, learning.site, "the statistic" if step.is_hand_written else "the fit"
            ),
            judged_note(step.evaluation),
        ]
        if self.only_affects_tuning:
            message += "; only tuning is affected"
        cause = step.study.record.cause_of(learning)
        return Leak(
            code,
            site or learning.site,
            message,
            advice or step.advice,
            trace,
            self.only_affects_tuning,
            cause,
        )


def mistakes(study: Study, fires: Callable[[LearnedStep], bool], *, in_tuning_too: bool) -> Iterator[Mistake]:
    """One for each cause. Statistics that meet in one expression are one."""
    by_learning: dict[Learning, list[LearnedStep]] = defaultdict(list)
    for step in filter(fires, study.shared(_learned_steps)):
        by_learning[step.learning].append(step)
    reported: set[Learning] = set()
    for learning, steps in sorted(by_learning.items(), key=lambda item: item[0].site.time):
        is_tuning = all(step.evaluation.is_for_tuning or step.evaluation.is_inner for step in steps)
        only_tuning = is_tuning and study.scores_untouched_rows(learning.rows)
        cause = study.record.cause_of(learning)
        if cause not in reported and (in_tuning_too or not only_tuning):
            reported.add(cause)
            yield Mistake(min(steps, key=_how_little_it_tells), only_tuning)


def _how_little_it_tells(step: LearnedStep) -> tuple[bool, ...]:
    evaluation = step.evaluation
    may_have_no_labels = step.uses_labels and not evaluation.scores
    return (
        bool(evaluation.site.context.uncalled),
        may_have_no_labels,
        evaluation.is_for_tuning,
        not evaluation.scores,
        evaluation.is_inner,
    )
