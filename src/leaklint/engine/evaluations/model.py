"""A model applied to rows, and the special case where those rows were held out."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.catalog.words import Role
from leaklint.engine.domain.guards import Guard
from leaklint.engine.domain.marks import Trait
from leaklint.engine.domain.relations import Separation
from leaklint.engine.domain.rows import Outside, Rows, Side, Span, Split, Step, Where
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.tables import Table
from leaklint.engine.record import Fit, Score


@dataclass(eq=False)
class Trial:
    """A fitted model that predicts some rows."""

    fit: Fit
    features: Table
    rows: Rows
    """The rows that count: those that are scored, or else all that are predicted."""
    site: Site
    scores: list[Score]
    guard: Guard

    @property
    def train(self) -> Rows:
        return self.fit.features.rows

    @property
    def trains_on_sequences(self) -> bool:
        """Each training row is a whole run of its source's rows."""
        return Trait.SEQUENCES in self.fit.features.row_marks

    @property
    def judged_at(self) -> Site:
        return self.scores[0].site if self.scores else self.site


@dataclass(eq=False)
class Evaluation(Trial):
    """A trial on rows that a split put apart from the training rows."""

    separation: Separation
    role: Role | None
    name: str | None
    is_export: bool = False
    """The sides leave the program, and the model is elsewhere."""

    @property
    def split(self) -> Split | None:
        sides = (step for step in self.separation if isinstance(step, Side))
        return next((side.split for side in sides), None)

    @property
    def split_kind(self) -> str:
        """How the rows were put apart, in a word."""
        if self.split:
            return self.split.kind
        step = self.separation.first
        return "sources" if step is None else "position" if isinstance(step, Span) else "condition"

    @property
    def is_fold(self) -> bool:
        return bool(self.split and self.split.is_fold)

    @property
    def is_for_tuning(self) -> bool:
        return self.is_fold or self.role == "validation"

    @property
    def split_site(self) -> Site | None:
        sites = [site for step in self.separation if (site := _site_of(step))]
        return min(sites, key=lambda site: site.time, default=None)


def _site_of(step: Step | None) -> Site | None:
    return step.site if isinstance(step, Side | Span | Where | Outside) else None
