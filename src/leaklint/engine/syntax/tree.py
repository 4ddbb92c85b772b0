"""The parts of a node, many times quicker than by `node.children`, which rebuilds the node."""

from __future__ import annotations

from dataclasses import fields
from functools import cache

import libcst as cst

_LAYOUT = ("whitespace", "lpar", "rpar", "lbrac", "rbrac", "comma", "dot", "equal", "leading", "trailing")
_LABELS = ("attr", "keyword")  # spelled as names, but no variables


@cache
def _child_fields(kind: type[cst.CSTNode], with_labels: bool) -> tuple[str, ...]:
    left_out = _LAYOUT if with_labels else _LAYOUT + _LABELS
    return tuple(field.name for field in fields(kind) if not field.name.startswith(left_out))


def children(node: cst.CSTNode, *, with_labels: bool = False) -> list[cst.CSTNode]:
    """The labels are the names of attributes and keywords."""
    found = []
    for name in _child_fields(type(node), with_labels):
        value = getattr(node, name)
        if type(value) in (tuple, list):
            found += value
        elif hasattr(value, "visit"):
            found.append(value)
    return found
