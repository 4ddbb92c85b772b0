"""Questions about small pieces of syntax."""

from __future__ import annotations

import re
from dataclasses import fields
from functools import cache
from typing import NamedTuple

import libcst as cst

from leaklint.fixes.knowledge import KNOWN

_LAYOUT = ("whitespace", "lpar", "rpar", "lbrac", "rbrac", "comma", "dot", "equal", "leading", "trailing")
_LABELS = ("attr", "keyword")  # spelled as names, but no variables


@cache
def _child_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if not field.name.startswith(_LAYOUT + _LABELS))


def children(node: cst.CSTNode) -> list[cst.CSTNode]:
    """Many times quicker than `node.children`, which rebuilds the node."""
    found = []
    for name in _child_fields(type(node)):
        value = getattr(node, name)
        if type(value) in (tuple, list):
            found += value
        elif hasattr(value, "visit"):
            found.append(value)
    return found


def walk(node: cst.CSTNode) -> list[cst.CSTNode]:
    """The node and all within it, in the order of the text."""
    found, waiting = [], [node]
    while waiting:
        found.append(waiting.pop())
        waiting += reversed(children(found[-1]))
    return found


def variables_in(node: cst.CSTNode) -> list[cst.Name]:
    """Every name of a variable, but for those that a lambda or a comprehension binds itself."""
    if type(node) is cst.Name:
        return [node]
    found = [name for child in children(node) for name in variables_in(child)]
    if type(node) is cst.Lambda:
        own = {each.name.value for each in walk(node.params) if type(each) is cst.Param}
        outer = [
            each.default for each in walk(node.params) if type(each) is cst.Param and each.default is not None
        ]
    elif type(clause := getattr(node, "for_in", None)) is cst.CompFor:
        own, outer = {name.value for name in variables_in(clause.target)}, [clause.iter]
    else:
        return found
    return [name for name in found if name.value not in own] + [
        name for each in outer for name in variables_in(each) if name.value in own
    ]


def names_in(node: cst.CSTNode) -> set[str]:
    return {name.value for name in variables_in(node)}


def name_of(node: cst.CSTNode | None) -> str | None:
    return node.value if isinstance(node, cst.Name) else None


def text_of(node: cst.CSTNode | None) -> str | None:
    """The value of a string literal."""
    value = node.evaluated_value if isinstance(node, cst.SimpleString) else None
    return value if isinstance(value, str) else None


def texts_of(node: cst.CSTNode | None) -> list[str] | None:
    """The values of a string literal, or of a list of them."""
    items = [element.value for element in node.elements] if isinstance(node, cst.List) else [node]
    texts = [text for item in items if (text := text_of(item)) is not None]
    return texts if len(texts) == len(items) else None


def snake_case(column: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", column).strip("_").lower()


def root_of(node: cst.CSTNode | None) -> cst.Name | None:
    """The variable that a chain of attributes, subscripts and calls starts from."""
    while isinstance(node, cst.Attribute | cst.Subscript | cst.Call):
        node = node.func if isinstance(node, cst.Call) else node.value
    return node if isinstance(node, cst.Name) else None


def called_name(call: cst.Call) -> str | None:
    """The last name of what is called."""
    return call.func.attr.value if isinstance(call.func, cst.Attribute) else name_of(call.func)


class MethodCall(NamedTuple):
    call: cst.Call
    receiver: cst.BaseExpression
    method: cst.Name


def method_call(node: cst.CSTNode | None, *methods: str) -> MethodCall | None:
    """The parts of a call of one of these methods, or of any method if none is named."""
    if not (isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute)):
        return None
    is_wanted = not methods or node.func.attr.value in methods
    return MethodCall(node, node.func.value, node.func.attr) if is_wanted else None


def positional(call: cst.Call) -> list[cst.Arg]:
    return [argument for argument in call.args if not argument.keyword]


def argument(call: cst.Call, *keywords: str, at: int | None = None) -> cst.Arg | None:
    by_position = positional(call)
    if at is not None and at < len(by_position):
        return by_position[at]
    return next((each for each in call.args if name_of(each.keyword) in keywords), None)


def value_given(call: cst.Call, *keywords: str, at: int | None = None) -> cst.BaseExpression | None:
    given = argument(call, *keywords, at=at)
    return given.value if given else None


def unpacks(call: cst.Call) -> bool:
    return any(each.star for each in call.args)


def is_in_place(node: cst.CSTNode | None) -> bool:
    flag = value_given(node, "inplace") if isinstance(node, cst.Call) else None
    return flag is not None and name_of(flag) != "False"


def column_key(node: cst.Subscript) -> cst.BaseExpression | cst.BaseSlice | None:
    """The last index of `table[key]` or `table.loc[rows, key]`."""
    is_indexer = isinstance(node.value, cst.Attribute) and node.value.attr.value in ("loc", "iloc", "at")
    if is_indexer and len(node.slice) != 2:
        return None
    last = node.slice[-1].slice
    return last.value if isinstance(last, cst.Index) else last


def first_access(node: cst.CSTNode) -> cst.Attribute | cst.Subscript | None:
    """In a chain such as `table["age"].fillna(0)`, the part that picks from the variable."""
    access = None
    while isinstance(node, cst.Attribute | cst.Subscript | cst.Call):
        inner = node.func if isinstance(node, cst.Call) else node.value
        if isinstance(node, cst.Call) and isinstance(inner, cst.Attribute):
            access, inner = None, inner.value
        elif not isinstance(node, cst.Call):
            is_indexer = isinstance(node, cst.Attribute) and node.attr.value in ("loc", "iloc", "at")
            access = access if is_indexer else node
        node = inner
    return access


def columns_picked(access: cst.CSTNode | None) -> list[str] | None:
    """The columns of `table.age`, `table["age"]` or `table.loc[rows, ["age"]]`, if they are spelled out."""
    if isinstance(access, cst.Attribute):
        return None if access.attr.value in KNOWN.table_attributes else [access.attr.value]
    return texts_of(column_key(access)) if isinstance(access, cst.Subscript) else None


def dropped_columns(call: cst.Call) -> cst.BaseExpression | None:
    """What a call of `drop` removes, if it removes columns."""
    if argument(call, "index"):
        return None
    axis = value_given(call, "axis", at=1)
    is_across = (isinstance(axis, cst.Integer) and axis.value == "1") or text_of(axis) == "columns"
    return value_given(call, "labels", at=0) if is_across else value_given(call, "columns")


def column_picks(tree: cst.CSTNode) -> dict[cst.CSTNode, list[str]]:
    """Each variable from which columns are picked by name, with those columns."""
    nodes = walk(tree)
    methods = {node.func for node in nodes if isinstance(node, cst.Call)}
    picks = (
        node for node in nodes if isinstance(node, cst.Attribute | cst.Subscript) and node not in methods
    )
    return {
        it.value: picked for it in picks if isinstance(it.value, cst.Name) and (picked := columns_picked(it))
    }
