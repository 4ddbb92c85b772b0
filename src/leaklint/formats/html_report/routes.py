"""For each rule, the stages that rows pass through, and the way that the leak takes among them."""

from __future__ import annotations

from itertools import pairwise
from typing import Literal, NamedTuple

from leaklint.core.findings import Finding

Node = Literal["source", "step", "split", "training", "held", "fit", "score"]
Edge = tuple[Node, Node]


class Route(NamedTuple):
    lanes: tuple[tuple[Node, ...], ...]
    """The ways that rows take. The first leads through the model, and a second through the held-out side."""
    leak: tuple[Node, ...]
    """The way that information takes although it must not."""
    fault: Node
    """The stage at which the finding is reported."""
    caption: str

    @property
    def edges(self) -> list[Edge]:
        return [edge for lane in self.lanes for edge in pairwise(lane)]


_TRAINING: tuple[Node, ...] = ("source", "split", "training", "fit", "score")
_HELD: tuple[Node, ...] = ("split", "held", "score")
_PLAIN = (_TRAINING, _HELD)
_STEP_FIRST = (("source", "step", *_TRAINING[1:]), _HELD)
_STEP_AFTER_SPLIT: tuple[Node, ...] = ("source", "split", "training", "step", "fit", "score")
_STEP_ON_HELD: tuple[Node, ...] = ("split", "held", "step", "score")


def _through_step(caption: str) -> Route:
    return Route(_STEP_FIRST, ("held", "step", "split", "training", "fit"), "step", caption)


def _across_split(caption: str, fault: Node = "split") -> Route:
    return Route(_PLAIN, ("held", "training", "fit"), fault, caption)


def _on_held_side(caption: str) -> Route:
    return Route((_TRAINING, _STEP_ON_HELD), ("held", "step", "score"), "step", caption)


def _choice(caption: str) -> Route:
    return Route(_PLAIN, ("held", "score", "fit"), "score", caption)


def _feature(caption: str, *lane: Node, fault: Node) -> Route:
    """Where the rows are split makes no difference to such a leak."""
    return Route((lane,), lane, fault, caption)


_LEARNS = _through_step("The step learns from held-out rows, and hands that on to the model.")
_LATER = _across_split("The model trains on rows that are later than the held-out ones.")
_SAME_ENTITY = _across_split("The model has met the held-out entities in training.")
_ROUTES = {
    "LK101": _LEARNS,
    "LK102": _through_step("The step learns from held-out labels, and hands that on to the model."),
    "LK103": _LEARNS,
    "LK104": _on_held_side("The held-out rows are prepared with what they themselves teach."),
    "LK201": _through_step("Held-out rows shape the resampled rows that train the model."),
    "LK202": Route(_PLAIN, ("held", "fit", "score"), "fit", "The held-out rows also train the model."),
    "LK203": Route(
        (("source", "training", "fit", "score"),),
        ("training", "score"),
        "score",
        "The training rows also give the score.",
    ),
    "LK204": _on_held_side("The score is computed on resampled rows."),
    "LK301": _choice("The held-out score chooses the model that it then judges."),
    "LK302": _choice("The held-out score steers the training that it then judges."),
    "LK303": _choice("The score that chose the model is also its estimate."),
    "LK304": _choice("Each look at the held-out score can shape the next model."),
    "LK401": _LATER,
    "LK402": _LATER,
    "LK403": _feature("Later rows reach the model as a feature.", "source", "step", "fit", fault="step"),
    "LK404": _LATER._replace(fault="fit"),
    "LK501": _SAME_ENTITY,
    "LK502": _SAME_ENTITY,
    "LK601": _feature("The target reaches the model as a feature.", "source", "fit", fault="fit"),
    "LK602": _feature("The target reaches the model in a feature.", "source", "step", "fit", fault="step"),
    "LK603": _feature("The target is made from the features.", "source", "step", "fit", fault="step"),
    "LK701": _across_split("Copies of held-out rows train the model."),
    "LK702": _SAME_ENTITY,
    "LK703": _LATER,
    "LK704": _feature("A feature gives the target away.", "source", "fit", fault="source"),
}


def route_of(finding: Finding) -> Route | None:
    """None for the rules that describe no leak: an unused comment, and a small test set."""
    route = _ROUTES.get(finding.code)
    if route and route.lanes == _STEP_FIRST and finding.flow.after_split:
        return route._replace(lanes=(_STEP_AFTER_SPLIT, _HELD), leak=("held", "step", "fit"))
    return route
