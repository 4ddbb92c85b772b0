"""Paths that are worked out from a known path. The working folder is `.`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from leaklint.engine.domain.values import Const, Scalar, Seq, Value, marks_of, text_of
from leaklint.engine.semantics.calls import Call

_PARENTS_LISTED = 8
_SAME_PATH = ("resolve", "absolute", "expanduser", "as_posix")


def path_attribute(path: Const, name: str) -> Value | None:
    if name == "parents":
        return Seq.of(*(_above(path, levels + 1) for levels in range(_PARENTS_LISTED)))
    return _above(path) if name == "parent" else None


def path_method(path: Const, name: str, arguments: Sequence[Value]) -> Value | None:
    texts = [text for text in map(text_of, (path, *arguments)) if text is not None]
    if name in _SAME_PATH:
        return path
    if name not in ("joinpath", "with_name") or len(texts) <= len(arguments):
        return None
    start = os.path.dirname(texts[0]) if name == "with_name" else texts[0]
    return Const(os.path.join(start, *texts[1:]), marks_of(path, *arguments))


def folder(call: Call) -> Value:
    """The folder that holds a path or, with no argument, the working folder."""
    subject = call.subject
    if subject is None:
        return Const(os.curdir)
    return _above(subject) if isinstance(subject, Const) else Scalar(call.marks)


def _above(path: Const, levels: int = 1) -> Value:
    text = text_of(path)
    if text is None:
        return Scalar(path.marks)
    return Const(os.path.normpath(os.path.join(text, *[os.pardir] * levels)), path.marks)
