"""Skimming calls. The project's functions are read where that may matter. Others pass dependence on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

import libcst as cst

from leaklint.catalog.words import listed, mentions, role_in, words
from leaklint.engine import limits
from leaklint.engine.domain.sites import tick
from leaklint.engine.interpreter.functions import parameters_of
from leaklint.engine.interpreter.objects import Class, Function
from leaklint.engine.skimming.expressions import item, member
from leaklint.engine.skimming.gists import (
    NOTHING,
    Closure,
    Gist,
    HeldOut,
    Holder,
    Variables,
    Verdict,
    blend,
    either,
    holding,
)
from leaklint.engine.skimming.naming import ends_in, is_evaluation, is_score, meaning, of_text
from leaklint.engine.skimming.reader import Reader, last_name, names_in
from leaklint.engine.skimming.storing import collect, empty, minimise


def call(reader: Reader, node: cst.Call) -> Gist:
    function, name = node.func, reader.name_of(node.func)
    if mentions(name, "axis-limits"):
        return NOTHING  # the highest score only frames a plot
    owner = function.value if isinstance(function, cst.Attribute) else None
    receiver = reader.read(owner) if owner else NOTHING
    callee = _callee(reader, function, receiver)
    positional, keywords = _arguments(reader, node)
    given = blend(*positional, *keywords.values())
    if is_a_step(name):
        reader.last_backward_pass = tick()
        for loop in reader.loops:
            loop.steps = True
        if isinstance(owner, cst.Name) and receiver.test and name == "backward":
            minimise(reader, owner)
    elif reader.control.verdict and _saves_a_model(name, node):
        reader.note_choice(reader.control.verdict.test, node, "keep")
    if owner and not callee.target and given.is_held_out:
        callee = _trainer_by_name(reader, name) or callee
    first = len(reader.evaluated)
    result = _followed(reader, node, callee, positional, keywords)
    if owner and name in listed("collects"):
        collect(reader, owner, given if given.is_held_out else blend(given, reader.counted))
    elif owner and name in listed("empties"):
        empty(reader, owner)
    if result is None:
        result = _unknown(reader, node, receiver if owner else callee, positional, given)
    elif given.has_sure_rows and not (result.has_sure_rows or result.has_training_rows or result.verdict):
        result = given._replace(target=result.target, verdict=None)
    if result.target or not is_evaluation(name) or (name == "eval" and not callee.target):
        return result
    if not result.is_held_out:
        result = blend(result, *(rows for _, rows in reader.evaluated[first:]))
    return _as_evaluation(reader, node, result, given)


def _as_evaluation(reader: Reader, node: cst.Call, result: Gist, given: Gist) -> Gist:
    """Its arguments say more than its body does, and its body more than its name."""
    if given.validation and not given.validation.is_hint and not (given.test and result.validation):
        result = blend(given)._replace(verdict=result.verdict)
    elif given.has_sure_rows and not given.validation and result.test and result.validation:
        items = {key: it._replace(validation=None) if it.test else it for key, it in result.items.items()}
        result = result._replace(validation=None, items=items)
    elif not result.is_held_out and not given.has_training_rows:
        result = reader.named(result, reader.name_of(node.func), node, is_hint=True)
    if result.is_held_out:
        result = result.as_evaluated()
        result = reader.used(result, node)._replace(
            items={key: reader.used(it, node) for key, it in result.items.items()}
        )
        reader.note_evaluated(node, result)
    return result


def _callee(reader: Reader, function: cst.BaseExpression, receiver: Gist) -> Gist:
    if not isinstance(function, cst.Attribute):
        cell = reader.variables.find(function.value) if isinstance(function, cst.Name) else None
        is_library = isinstance(function, cst.Name) and not cell
        return (
            reader.definitions.find(reader.variables.module, last_name(function))
            if is_library
            else reader.read(function)
        )
    running = reader.function
    if isinstance(function.value, cst.Call) and last_name(function.value.func) == "super" and running:
        own = running.receiver and running.receiver.target
        method = isinstance(own, Holder) and reader.definitions.method(
            own.kind, function.attr.value, running.function.owner
        )
        return Gist(target=Closure(method, receiver=running.receiver)) if method else NOTHING
    return member(reader, receiver, function.attr.value)


def _trainer_by_name(reader: Reader, name: str) -> Gist | None:
    """An object from a registry or a list gets held-out rows. Only one class may have that method."""
    is_outermost = not reader.training_loop and name != "fit"  # most objects with a `fit` are a library's
    method = reader.definitions.only_method(name) if is_outermost else None
    if not method or not method.owner or method.decorators:
        return None
    if method.postponed and not any(mentions(it, "epochs") for it in method.postponed.names):
        return None
    return Gist(target=Closure(method, receiver=instantiate(reader, None, method.owner, (), {})))


def _arguments(reader: Reader, node: cst.Call) -> tuple[list[Gist], dict[str, Gist]]:
    positional, keywords = [], {}
    for at, argument in enumerate(node.args):
        gist = reader.read(argument.value)
        if argument.keyword:
            keywords[argument.keyword.value] = _as_flag(argument.keyword.value, gist)
        elif argument.star:
            keywords[f"*{at}"] = gist
        else:
            positional.append(gist)
    return positional, keywords


def _as_flag(name: str, gist: Gist) -> Gist:
    """As in `train=False`, which loads validation rows too, and `test=True`."""
    role = role_in(name) if len(words(name.removeprefix("is"))) == 1 else None
    if (role, gist.constant) in (("train", (False,)), ("test", (True,))):
        return gist._replace(test=HeldOut("test", is_hint=True))
    if name == "mode":  # validation rows are often loaded as test rows are
        return gist._replace(is_cut=True)
    return gist.without_rows() if meaning(name)[0] == "no rows" else gist


def _saves_a_model(name: str, node: cst.Call) -> bool:
    if name != "state_dict" and not mentions(name, "saves"):
        return False
    return not any(mentions(it, "not-checkpoints") for it in names_in(node.func))


def _unknown(reader: Reader, node: cst.Call, receiver: Gist, positional: Sequence[Gist], given: Gist) -> Gist:
    name, owner = reader.name_of(node.func), node.func.value if isinstance(node.func, cst.Attribute) else None
    if name in listed("sizes") or (meaning(name)[0] == "no rows" and mentions(name, "not-scores")):
        return Gist(born=tick())
    if name in listed("draws") or (receiver.is_noise and not given.is_held_out):
        return Gist(born=tick(), is_noise=True)
    if name == "get" and positional and positional[0].text:
        return item(reader, receiver, positional[0].text, positional[0], node)
    if name == "items" and receiver.items:
        pairs = (
            holding({0: of_text(key), 1: it}) for key, it in receiver.items.items() if isinstance(key, str)
        )
        return blend(receiver)._replace(items=dict(enumerate(pairs)))
    is_of_several_sides = receiver.test and (receiver.validation or receiver.has_training_rows)
    result = blend(given) if is_of_several_sides and given.is_held_out else blend(receiver, given)
    if name in listed("extremes"):
        return _extreme(reader, node, result, positional or [receiver])
    if result.test and result.test.is_series and name not in listed("keeps-order"):
        result = result._replace(test=result.test._replace(is_series=False))
    test = given.only_test
    if test and test.used_at and (what := _what_it_steers(node)):
        reader.note_choice(test, node, "steer", what)
    if owner and role_in(name) and name != "eval":  # a getter of one side, or a method that trains
        result = reader.named(result, name, node, is_hint=not mentions(name, "data"))
    result = reader.used(
        result._replace(
            verdict=given.verdict if name in ("sum", "any", "all") else None,
            is_cut=result.is_cut or _cuts(name, positional),
        ),
        node,
    )
    if given.is_held_out and mentions(name, "predicts"):
        reader.note_evaluated(node, given)
    return result


def _cuts(name: str, positional: Sequence[Gist]) -> bool:
    is_of_text = name == "split" and all(it.text for it in positional[:1])
    return mentions(name, "cuts") and not is_of_text


def _what_it_steers(node: cst.Call) -> str | None:
    callee = " ".join(names_in(node.func))
    if not any(is_score(it) for argument in node.args for it in names_in(argument)):
        return None
    if mentions(callee, "schedulers") and mentions(callee, "steps"):
        return "the learning rate"
    return "the early stopping" if mentions(callee, "stoppers") else None


def _extreme(reader: Reader, node: cst.Call, result: Gist, operands: Sequence[Gist]) -> Gist:
    """Of two numbers, it is a running best once it is stored in place of one. Of a series, it is a choice."""
    test = reader.test_score(result)
    if not test:
        return result._replace(born=min(it.born for it in operands))
    if len(operands) == 2 and not isinstance(node.args[1].value, cst.Integer):
        return result._replace(verdict=Verdict(test, frozenset(last_name(it.value) for it in node.args)))
    axes = (it.value for it in node.args if it.keyword and it.keyword.value in ("axis", "dim"))
    if test.is_series and all(isinstance(axis, cst.Integer) and axis.value == "0" for axis in axes):
        reader.note_choice(test, node, "peak", reader.name_of(node.func)[-3:])
    return result._replace(test=test._replace(is_series=False))


def _followed(
    reader: Reader, node: cst.Call, callee: Gist, positional: Sequence[Gist], keywords: Mapping[str, Gist]
) -> Gist | None:
    target = callee.target
    if isinstance(target, Class):
        return instantiate(reader, node, target, positional, keywords)
    if isinstance(target, Holder):
        target = member(reader, callee, "__call__").target
    if not isinstance(target, Closure) or not _is_worth_reading(
        reader, target.function, [*positional, *keywords.values()]
    ):
        return None
    return enter(reader, node, target, positional, keywords)


def instantiate(
    reader: Reader,
    node: cst.Call | None,
    kind: Class,
    positional: Sequence[Gist],
    keywords: Mapping[str, Gist],
) -> Gist:
    given = [*positional, *keywords.values()]
    instance = blend(*given)._replace(verdict=None, target=Holder(kind, Variables(kind.scope.module)))
    initialiser = reader.definitions.method(kind, "__init__")
    is_data = reader.definitions.method(kind, "__getitem__")
    if initialiser and not is_data and _is_worth_reading(reader, initialiser, given, is_initialiser=True):
        enter(reader, node, Closure(initialiser, receiver=instance.without_rows()), positional, keywords)
    return instance


def _is_worth_reading(
    reader: Reader, function: Function, given: Sequence[Gist], *, is_initialiser: bool = False
) -> bool:
    is_spent = (
        reader.calls_made[function] >= limits.MOST_SKIMS_OF_A_FUNCTION
        or reader.steps > limits.STEPS_FOR_SKIMMING
    )
    if is_spent or function.node in reader.running or len(reader.running) > limits.DEEPEST_SKIM:
        return False
    if any(it.verdict or (it.test and it.test.used_at) for it in given):
        return not function.name.endswith((".forward", ".call"))
    body = function.postponed
    if body is None or any(map(_is_telling, body.names)):
        return True
    return len(reader.running) < 2 and not is_initialiser and function.node in reader.interpreter.entered


@lru_cache(maxsize=16384)
def _is_telling(name: str) -> bool:
    return bool(role_in(name)) or is_about_training(name) or mentions(name, "best")


@lru_cache(maxsize=16384)
def is_about_training(name: str) -> bool:
    return is_a_step(name) or mentions(name, "epochs")


@lru_cache(maxsize=16384)
def is_about_choosing(name: str) -> bool:
    return mentions(name, "best") or meaning(name)[1] == "test"


@lru_cache(maxsize=16384)
def is_a_step(name: str) -> bool:
    return name in listed("backward-passes") or (role_in(name) == "train" and ends_in(name, "one-pass"))


def enter(
    reader: Reader,
    node: cst.Call | None,
    closure: Closure,
    positional: Sequence[Gist],
    keywords: Mapping[str, Gist],
) -> Gist:
    function, given = closure.function, blend(*positional, *keywords.values())
    saved = (reader.variables, reader.locator, reader.context, reader.statement, reader.function)
    outer = (reader.returned, reader.control, reader.misnomers)
    if node:
        reader.context = reader.context._replace(calls=(*reader.context.calls, reader.site(node)))
    module = function.scope.module
    reader.variables = Variables(module, closure.outer or reader.variables_of(module))
    reader.locator, reader.function, reader.returned = function.locator, closure, []
    if reader.training_loop and given.has_sure_rows and not given.test and reader.misnomers is None:
        reader.misnomers = reader.interpreter.record.misnomers.setdefault(node, set())
    reader.calls_made[function] += 1
    reader.running.add(function.node)
    try:
        _bind(
            reader, function, [*filter(None, [closure.receiver]), *positional], keywords, is_uncalled=not node
        )
        definition, reader.locator = function.parsed()
        if isinstance(definition, cst.Lambda):
            return reader.read(definition.body)
        reader.run_block(definition.body)
        result = None
        for each in reader.returned:
            result = either(result, each)
        return (result or NOTHING)._replace(constant=None)
    finally:
        reader.running.discard(function.node)
        reader.variables, reader.locator, reader.context, reader.statement, reader.function = saved
        reader.returned, reader.control, reader.misnomers = outer


def _bind(
    reader: Reader,
    function: Function,
    positional: Sequence[Gist],
    keywords: Mapping[str, Gist],
    *,
    is_uncalled: bool,
) -> None:
    unpacked = [gist for name, gist in keywords.items() if name.startswith("*")]
    for at, parameter in enumerate(parameters_of(function.node)):
        name = parameter.name.value
        gist = positional[at] if at < len(positional) else keywords.get(name)
        if gist is None and parameter.default and not (unpacked or is_uncalled):
            gist = reader.read(parameter.default)._replace(born=0)
        gist = gist or blend(*unpacked)._replace(born=0)
        if not gist.constant and not (at == 0 and function.owner and name == "self"):
            gist = reader.named(gist, name, parameter, is_hint=not is_uncalled and not mentions(name, "data"))
        reader.heap.write(reader.variables.cell(name), gist)
