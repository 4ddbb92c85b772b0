"""Which statements can see the value that a variable holds at some point. Doubt counts as a use."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import libcst as cst

from leaklint.fixes.reading.nodes import assigned_to
from leaklint.fixes.reading.script import Program, Statement
from leaklint.fixes.refusal import expect, present, require


def is_parameter(function: Statement | None, name: str) -> bool:
    if not (function and name in function.words and function.words & {"def", "lambda"} and function.tree):
        return False
    return any(isinstance(node, cst.Param) and node.name.value == name for node in function.nodes)


def owner(program: Program, statement: Statement, name: str) -> Statement | None:
    """The function whose variable `name` is at this statement, or None for the module's."""
    scope = statement.scope
    while scope:
        own = [each for each in program.with_word(name) if each.scope is scope]
        require(
            not any(each.keyword in ("global", "nonlocal") for each in own), f"`{name}` is a global variable"
        )
        if scope.keyword == "def" and (is_parameter(scope, name) or any(each.binds(name) for each in own)):
            return scope
        scope = scope.scope
    return None


def mentions_of(program: Program, name: str, at: Statement) -> list[Statement]:
    """Every statement about the variable that `name` means at `at`."""
    home = owner(program, at, name)
    if (name, home) not in program.mentions:
        worded = program.with_word(name)
        homes = {scope: owner(program, each, name) for scope, each in {it.scope: it for it in worded}.items()}
        program.mentions[name, home] = [
            each
            for each in worded
            if homes[each.scope] is home and not _only_declares(each, name) and each.mentions(name)
        ]
    return program.mentions[name, home]


def _between(statements: list[Statement], first: int, end: int) -> list[Statement]:
    start, stop = (bisect_left(statements, index, key=lambda it: it.index) for index in (first, end))
    return statements[start:stop]


def _only_declares(header: Statement, name: str) -> bool:
    return (
        header.keyword == "def"
        and is_parameter(header, name)
        and sum(variable.value == name for variable in header.variables) == 1
    )


def later_uses(program: Program, name: str, after: Statement) -> list[Statement]:
    """The statements that may read what `name` holds once `after` has run."""
    mentions = mentions_of(program, name, after)
    own = [each for each in mentions if each.scope is after.scope]
    # A function can be called at any time, wherever it is defined.
    uses = [each for each in mentions if each.scope is not after.scope and name in each.reads]
    uses += _until_rebound(name, after, (each for each in own if each.index > after.index))
    for loop in after.loops:
        again = (each for each in own if loop.index <= each.index <= after.index)
        uses += _until_rebound(name, after, again)
    return list(dict.fromkeys(uses))


def _until_rebound(name: str, origin: Statement, statements: Iterable[Statement]) -> Iterator[Statement]:
    rebindings: list[Statement] = []
    for statement in statements:
        if any(each.always_precedes(statement) for each in rebindings):
            continue
        if name in statement.reads:
            yield statement
        if statement.binds(name) and statement.node:
            rebindings.append(statement)
            if statement.parent is origin.parent and not origin.parent:
                return


def definition(program: Program, name: str, before: Statement) -> Statement:
    """The one statement that gives `name` the value that it has at `before`."""
    mentions = mentions_of(program, name, before)
    last = present(next((it for it in reversed(_between(mentions, 0, before.index)) if it.binds(name)), None))
    varies = f"`{name}` does not always come from the same statement"
    require(last.always_precedes(before) and last.scope is before.scope, varies)
    again = _between(mentions, before.index, _reach(program, last, before))
    require(not any(each.binds(name) for each in again), varies)
    return last


def construction(
    program: Program, estimator: cst.BaseExpression, at: Statement
) -> tuple[Statement, cst.Call]:
    """The call that makes an estimator, which is given as that call or as a variable."""
    if isinstance(estimator, cst.Name):
        at = definition(program, estimator.value, at)
        return at, expect(assigned_to(at.node, estimator.value), cst.Call)
    return at, expect(estimator, cst.Call)


def _reach(program: Program, origin: Statement, use: Statement) -> int:
    """Where what can run between two statements ends. That is after the use, if a loop comes round to it."""
    loops = [loop for loop in use.loops if loop not in origin.ancestors]
    return program.last_of(loops[-1]).index + 1 if loops else use.index


def changes_between(program: Program, name: str, origin: Statement, use: Statement) -> list[Statement]:
    """What may change a variable after one statement and before another. Any function may be called."""
    mentions = mentions_of(program, name, origin)
    passed = _between(mentions, origin.index + 1, _reach(program, origin, use))
    inner = [each for each in mentions if each.scope not in (None, origin.scope)] if program.defined else []
    return [each for each in dict.fromkeys((*passed, *inner)) if changes(each, name)]


def changes(statement: Statement, name: str) -> bool:
    """Whether the statement may rebind the variable, or change its value in place."""
    return name in statement.words and (not statement.tree or name in statement.changed)
