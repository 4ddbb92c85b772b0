"""Splits a table before its classes are drawn with replacement and stacked."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.fixes.editing.library_names import comes_from, imported
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.split_statement import read_split_call
from leaklint.fixes.reading.visibility import changes_between, definition, later_uses
from leaklint.fixes.refusal import present, require, the_only
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.steps import OTHER_CODE

_NOT_ONE_TABLE = "the rows that are stacked are not simply drawn from one table"


def repair(case: Case) -> str:
    require(called_name(case.call) in KNOWN.draws | KNOWN.stacks)
    sites = {present(each.split_site).node: present(each.split_site) for each in case.affected}
    require(len(sites) == 1, "the resampled rows go to several splits, or to a cross-validation")
    [site] = sites.values()
    at, call = case.program.call_at(site)
    split = present(read_split_call(case.program, at), "resampling by hand cannot be repeated for each fold")
    split.require_sized_by_shares()
    require(comes_from(case.program, call.func, "sklearn"), OTHER_CODE)
    picking = _Picking(case, at)
    for each in call.args:
        picking.text(at, each.value, "")
    stacking = present(picking.stacking, OTHER_CODE)
    table, drawing = _drawing(case, stacking)
    stacked = present(name_of(present(stacking.assignment)[0]))
    require(
        all(it.parent is at.parent for it in (*drawing, *picking.statements)) and not at.loops, OTHER_CODE
    )
    require(not changes_between(case.program, stacked, stacking, at), OTHER_CODE)
    train, held = (
        case.draft.fresh_name(f"{table}_{side}", meaning=(at.index, side)) for side in ("train", "test")
    )
    shows = _showing(case, [*drawing, *picking.statements], picking, at)
    # What is shown before the draw stays about all the rows, and the classes are then picked anew.
    repeated = (
        [it for it in drawing if it.index < case.statement.index]
        if any(it.index < case.statement.index for it in shows)
        else []
    )
    for statement in (*drawing, *shows):
        if not repeated or statement.index >= case.statement.index:
            case.draft.rename(statement, table, train)
    first = case.statement if repeated else drawing[0]
    settings = [f"{it.keyword.value}={picking.text(at, it.value, table)}" for it in call.args if it.keyword]
    function = imported(case.program, case.draft, first, f"sklearn.model_selection.{called_name(call)}")
    again = [it.text(None, {name: train for name in it.variables if name.value == table}) for it in repeated]
    case.draft.insert_before(
        first, [f"{train}, {held} = {function}({', '.join([table, *settings])})", *again], unrelated=True
    )
    sides = (train if stacked == table else stacked, held)
    lines = [
        f"{it.train}, {it.held} = {', '.join(picking.text(at, it.given, side) for side in sides)}"
        for it in split.arrays
    ]
    case.draft.splice(at, at.start, at.end, f"\n{at.indent}".join(lines))
    for statement in picking.statements:
        case.draft.delete(statement)
    return f"Split `{table}` first, and draw from its training rows only"


class _Picking:
    """The code that takes features and labels from the stacked table."""

    def __init__(self, case: Case, split: Statement) -> None:
        self.case, self.split = case, split
        self.stacking: Statement | None = None
        self.statements: dict[Statement, None] = {}

    def text(self, statement: Statement, node: cst.BaseExpression, table: str) -> str:
        """The expression as it is for another table."""
        replacing: dict[cst.CSTNode, str] = {}
        for name in nodes.variables_in(node):
            if (
                self.case.trace.next_binding(name.value, self.case.leak.site) is None
                and name.value != self._stacked
            ):
                require(
                    not self.case.shape(name.value) and name.value not in self.case.program.defined,
                    OTHER_CODE,
                )
                continue
            origin = definition(self.case.program, name.value, statement)
            value = the_only((it for target, it in origin.pairs if name_of(target) == name.value), OTHER_CODE)
            if any(called_name(it) in KNOWN.stacks | KNOWN.shuffles for it in nodes.calls_in(value)):
                require(self.stacking in (None, origin), _NOT_ONE_TABLE)
                self.stacking, replacing[name] = origin, table
            else:
                require(not changes_between(self.case.program, name.value, origin, self.split), OTHER_CODE)
                self.statements[origin] = None
                replacing[name] = self.text(origin, value, table)
        is_row_wise = (it for it in nodes.calls_in(node) if called_name(it) not in KNOWN.row_wise_methods)
        require(
            all(called_name(it) == "drop" and nodes.dropped_columns(it) for it in is_row_wise), OTHER_CODE
        )
        picks = (it for it in nodes.walk(node) if isinstance(it, cst.Subscript))
        require(all(map(nodes.takes_every_row, picks)), OTHER_CODE)
        return statement.text(node, replacing)

    @property
    def _stacked(self) -> str | None:
        return name_of(self.stacking.targets[0]) if self.stacking else None


def _drawing(case: Case, stacking: Statement) -> tuple[str, list[Statement]]:
    """The table that the stacked rows come from, and the statements that pick, draw and stack them."""
    found, tables, waiting = {stacking}, set(), [stacking]
    allowed = (
        KNOWN.draws | KNOWN.stacks | {"len", "copy", "reset_index", "value_counts", "max", "int", "shuffle"}
    )
    while waiting:
        statement = waiting.pop()
        require(statement.pairs and all(called_name(it) in allowed for it in statement.calls), _NOT_ONE_TABLE)
        draws = (it for it in statement.calls if called_name(it) in KNOWN.draws)
        is_limited = any(_without_replacement(it) and not nodes.value_given(it, "frac") for it in draws)
        require(not is_limited, "the training rows may be fewer than are drawn from them")
        for name in statement.reads:
            site = case.leak.site
            if case.shape(name) or case.trace.next_binding(name, site):
                origin = definition(case.program, name, statement)
                is_part = origin.index >= case.statement.index or _is_part(origin)
                is_changed = is_part and changes_between(case.program, name, origin, statement)
                require(not is_changed, _NOT_ONE_TABLE)
                if not is_part:
                    tables.add(name)
                elif origin not in found:
                    found.add(origin)
                    waiting.append(origin)
    statements = sorted(found, key=lambda it: it.index)
    table = the_only(tables, _NOT_ONE_TABLE)
    require(case.shape(table) == "frame" and case.statement in found, _NOT_ONE_TABLE)
    require(not changes_between(case.program, table, statements[0], stacking), _NOT_ONE_TABLE)
    return table, statements


def _without_replacement(call: cst.Call) -> bool:
    default = "True" if called_name(call) == "resample" else "False"
    return (name_of(nodes.value_given(call, "replace")) or default) != "True"


def _is_part(statement: Statement) -> bool:
    """Whether it draws rows, or picks those of one class."""
    if any(called_name(it) in KNOWN.draws and not _without_replacement(it) for it in statement.calls):
        return True
    tests = [node for node in statement.nodes if isinstance(node, cst.ComparisonTarget)]
    return bool(tests) and all(isinstance(it.operator, cst.Equal) for it in tests)


def _showing(case: Case, statements: list[Statement], picking: _Picking, split: Statement) -> list[Statement]:
    """The other statements that read what these store. After the draw they may only show what is drawn."""
    found = []
    for statement in statements:
        for name in statement.targets:
            for use in later_uses(case.program, name.value, statement):
                if use not in statements and use is not split:
                    is_shown = (
                        isinstance(use.node, cst.Expr)
                        and "inplace" not in use.words
                        and use.index < split.index
                    )
                    is_drawn = any(called_name(it) in KNOWN.draws | KNOWN.stacks for it in statement.calls)
                    is_drawn |= use.index < case.statement.index
                    require(
                        is_shown and is_drawn and statement not in picking.statements,
                        "other code uses the resampled rows too",
                    )
                    found.append(use)
    return list(dict.fromkeys(found))
