"""Prefect: `submit` runs a task and returns a future, and a task that is given a future gets its result."""

from __future__ import annotations

from leaklint.engine.domain.values import NONE, Arguments, Seq, Value
from leaklint.engine.interpreter.objects import Function
from leaklint.engine.projects.host import Provided, decorator, host_of
from leaklint.engine.semantics.calls import Call


class _Future(Provided):
    def __init__(self, result: Value) -> None:
        self.result = result
        super().__init__("future", {"result": lambda _: result, "wait": lambda _: NONE, "value": result})


def _awaited(value: Value) -> Value:
    if isinstance(value, Seq) and any(isinstance(item, _Future) for item in value.children()):
        items = value.content
        return Seq(
            items._replace(known=tuple(map(_awaited, items.known)), more=tuple(map(_awaited, items.more)))
        )
    return value.result if isinstance(value, _Future) else value


@decorator
def task(call: Call, function: Function) -> Value:
    host = host_of(call)
    if function.scope is not function.scope.module.scope:
        return function  # a method must stay one

    def run(given: Arguments) -> Value:
        keywords = {name: _awaited(value) for name, value in given.keywords.items() if name != "wait_for"}
        return host.call(function, Arguments([*map(_awaited, given.positional)], keywords, given.unknown))

    wrapped: Value = Provided(
        function.name,
        {
            "__call__": run,
            "submit": lambda given: _Future(run(given)),
            "with_options": lambda _: wrapped,
            "fn": function,
        },
    )
    return wrapped
