"""Strings and paths, known exactly or in part."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.engine.domain.marks import Learned, only
from leaklint.engine.domain.values import Const, Scalar, Seq, Value, marks_of
from leaklint.engine.semantics.calls import Call
from leaklint.engine.semantics.coercion import tables_in
from leaklint.engine.semantics.frames.elementwise import combine
from leaklint.engine.semantics.machine import Machine

_LONGEST = 500
_PURE_METHODS = {
    "lower",
    "upper",
    "strip",
    "lstrip",
    "rstrip",
    "replace",
    "startswith",
    "endswith",
    "title",
    "split",
}


def joined_text(pieces: Sequence[Value], *, exact: bool = True) -> Value:
    """The pieces as one string. If not `exact`, they were put together in some other way."""
    marks = marks_of(*pieces)
    text = "".join(map(_spelling, pieces))
    if len(text) > _LONGEST or only(marks, Learned):
        return Scalar(marks)
    if exact and all(isinstance(piece, Const) for piece in pieces):
        return Const(text, marks)
    return Scalar(marks, text=text)


def _spelling(piece: Value) -> str:
    if isinstance(piece, Const):
        return str(piece.value)
    if isinstance(piece, Seq):
        return ",".join(_spelling(item) for item in piece.content.known if not isinstance(item, Seq))
    return piece.text or f"{{{piece.born}}}" if isinstance(piece, Scalar) else f"{{{id(piece)}}}"


def text_method(machine: Machine, text: Const, name: str, arguments: Sequence[Value]) -> Value:
    if name == "join" and tables_in(*arguments):
        return combine(machine, arguments)
    literals = [argument.value for argument in arguments if isinstance(argument, Const)]
    if name in _PURE_METHODS and isinstance(text.value, str) and len(literals) == len(arguments):
        try:
            result = getattr(text.value, name)(*literals)
        except (TypeError, ValueError):
            return Scalar()
        marks = marks_of(text, *arguments)
        if isinstance(result, list):
            return Seq.of(*(Const(piece, marks) for piece in result))
        return Const(result, marks) if len(str(result)) <= _LONGEST else Scalar(marks)
    return joined_text([text, *arguments], exact=False)


def path(call: Call) -> Value:
    pieces = [piece for value in call.arguments.positional for piece in (Const("/"), value)]
    return joined_text([call.receiver, *pieces] if call.receiver else pieces[1:])
