"""Evaluation sets that a library watches while it trains, and whether they steer the training."""

from __future__ import annotations

from leaklint.engine.domain.marks import Marks
from leaklint.engine.domain.tables import Table
from leaklint.engine.domain.values import (
    Dataset,
    Instance,
    Map,
    Seq,
    Tool,
    Unknown,
    Value,
    resolved,
    text_of,
    walk,
)
from leaklint.engine.semantics.calls import Call, truth_of_setting
from leaklint.engine.semantics.coercion import holds_data
from leaklint.engine.semantics.machine import Machine
from leaklint.engine.semantics.ml.datasets import data_and_labels
from leaklint.engine.semantics.ml.decisions import decide
from leaklint.engine.semantics.ml.library_objects import setting
from leaklint.engine.semantics.ml.models import predict
from leaklint.engine.semantics.ml.scoring import record_score

Watched = tuple[Table, Table | None]


def watched_sets(machine: Machine, value: Value | None, depth: int = 0) -> list[Watched]:
    """The sets in `(X, y)`, a dataset, or a list of either, perhaps paired with names."""
    value = value and resolved(value)
    pair: tuple[Value | None, Value | None] = (value, None)
    if isinstance(value, Seq | Map) and depth < 3:
        items = [resolved(item) for item in value.children()]
        is_pair = (
            isinstance(value, Seq)
            and len(items) in (2, 3)
            and _is_array(items[1])
            and text_of(items[0]) is None
        )
        if not is_pair:
            return [found for item in items for found in watched_sets(machine, item, depth + 1)]
        pair = (items[0], items[1])
    elif not isinstance(value, Dataset | Instance | Unknown) and not (value and holds_data(value)):
        return []
    features, labels = data_and_labels(machine, *pair)
    return [(features, labels)] if features else []


def _is_array(value: Value) -> bool:
    return holds_data(value) or isinstance(value, Unknown)


def watch(call: Call, model: Tool, sets: list[Watched], settings: Tool | None = None) -> Marks:
    """Score the sets after a fit. `settings` holds the options that the call itself does not."""
    machine, owner = call.machine, settings or model
    scores = [
        record_score(
            machine, predict(machine, model, features, call.site).marks, labels, call.site, "logged"
        ).marks
        for features, labels in sets
    ]
    marks: Marks = frozenset().union(*scores)
    if scores and (what := _what_steers(call, owner)):
        stops_on = call.facts.stops_on or owner.entry.facts.stops_on or "all"
        decide(machine, scores[-1] if stops_on == "last" else marks, "steer", what)
    return marks


def _what_steers(call: Call, owner: Tool) -> str | None:
    def option(role: str) -> Value | None:
        return call.get(role) if role in call.given else setting(owner, role)

    callbacks = [item for role in ("callbacks", "args") if (value := option(role)) for item in walk(value)]
    for callback in callbacks:
        if isinstance(callback, Tool) and callback.entry.does == "callback" and _steers(callback):
            needed = callback.entry.facts.needs
            return f"`{needed}` of {callback.name}" if needed else callback.name
    if truth_of_setting(option("patience")) is not False:
        return "early stopping"
    return "the choice of the best iteration" if truth_of_setting(option("use_best_model")) else None


def _steers(callback: Tool) -> bool:
    if (needed := callback.entry.facts.needs) and not truth_of_setting(setting(callback, needed)):
        return False
    monitor = text_of(setting(callback, "monitor"))
    return monitor is None or any(word in monitor for word in ("val", "test"))
