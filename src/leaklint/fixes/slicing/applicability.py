"""Whether what an estimator or a statistic learns from some rows can be applied to others."""

from __future__ import annotations

import re

import libcst as cst

from leaklint.catalog import Entry
from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.inspection import walk
from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Const, LibraryObject
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import called_name, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.refusal import expect, present, require
from leaklint.fixes.slicing.case import Case
from leaklint.sources.mentions import words_in

_MOST_USERS = 20
_UNKNOWN = "the estimator is not one that a repair knows"
_WHOLE_NUMBERS = re.compile(r"astype\(\W*int")


def applicable(case: Case, node: cst.BaseExpression, site: Site, *, is_refit: bool = False) -> Entry:
    """The entry for a variable or a constructor's call, if neither it nor a part fails on new rows."""
    if isinstance(node, cst.Call):
        calls = [it for it in nodes.calls_in(node) if it is node or (called_name(it) or "")[:1].isupper()]
        parts = [
            (
                present(called_name(it)),
                {name_of(each.keyword): name_of(each.value) or nodes.text_of(each.value) for each in it.args},
            )
            for it in calls
        ]
        require(not nodes.names_in(node) & case.program.defined, _UNKNOWN)
        tools = [
            value
            for name in nodes.names_in(node)
            if isinstance(value := case.value(name, site), LibraryObject)
        ]
    else:
        parts, tools = [], [expect(case.value(name_of(node), site), LibraryObject, _UNKNOWN)]
    for tool in tools:  # it grows, since a setting such as `remainder` may hold further ones
        inner = (
            it
            for it in walk(*tool.children(), *tool.content.settings.values())
            if isinstance(it, LibraryObject)
        )
        tools += (it for it in inner if it not in tools)
        require(all(isinstance(it, LibraryObject) for it in tool.children()), _UNKNOWN)
    parts += [
        (tool.name, {key: str(getattr(it, "value", None)) for key, it in tool.content.settings.items()})
        for tool in tools
    ]
    # Fitted again, such an encoder gives a new category a column that the model lacks, which fails too.
    tolerated = KNOWN.one_column_for_each_category if is_refit else frozenset()
    entries = [_entry(case, name, settings, is_tolerated=name in tolerated) for name, settings in parts]
    return entries[0]


def _entry(case: Case, name: str, settings: dict[str | None, str | None], *, is_tolerated: bool) -> Entry:
    packages = (*KNOWN.estimator_packages, *KNOWN.model_packages)
    entries = (case.setting.catalog.function(f"{package}.{name}", exact=True) for package in packages)
    entry = present(next(filter(None, entries), None), _UNKNOWN)
    require(
        name not in KNOWN.without_transform, f"{name} cannot be applied to rows that it was not fitted on"
    )
    require(settings.get("copy", "True") == "True", f"{name} may change its input in place")
    is_strict = (
        entry.facts.learns == "categories"
        and settings.get("handle_unknown", "error") == "error"
        and not is_tolerated
    )
    require(not is_strict, f"{name} would fail on a category that the training rows lack")
    return entry


def require_room_for_change(
    case: Case, entry: Entry | None, node: cst.BaseExpression | None, site: Site, *, can_clip: bool = False
) -> bool:
    """Fewer rows can give fewer columns and a narrower range, and later code must not count on either.

    True if the scaler has to clip the held-out values for that.
    """
    program, name = case.program, case.learning.what
    if entry and _may_change_width(case, entry, node, site):
        is_fixed = case.setting.last_fixed_width >= case.statement.index
        require(
            not is_fixed, "the columns may change, and later code counts on their number or on one of them"
        )
        framed = (it for it in case.statement.calls if called_name(it) == "DataFrame")
        names = [
            case.statement.text(it) for call in framed if (it := nodes.value_given(call, "columns", at=2))
        ]
        require(all("get_" in it for it in names), "the columns may change, and their names are written out")
    is_counted = program.with_any(KNOWN.per_row_attributes) and not case.learning.is_hand_written
    require(not is_counted, "the code reads what the fit keeps about the rows that it saw")
    if name not in KNOWN.bounds or "fillna" in case.statement.words:
        return False
    users = _users_of_the_range(case)
    is_clipped = can_clip and all(
        it.words & KNOWN.needs_bounds <= KNOWN.takes_clipped and it.words & KNOWN.takes_clipped
        for it in users
    )
    is_safe = (is_clipped or not users) and not _WHOLE_NUMBERS.search(case.statement.code)
    require(is_safe, "held-out values may leave the learned range, which later code relies on")
    return bool(users)


def _users_of_the_range(case: Case) -> list[Statement]:
    """The statements in which a logarithm or the like may get the reported statement's result."""
    program, statement = case.program, case.statement
    names = frozenset(
        it
        for it in KNOWN.needs_bounds
        if not any(use.binds(it) and use.assignment for use in program.with_word(it))
    )
    binning = (it for it in program.with_word("cut") if any(map(nodes.has_given_bins, it.calls)))
    calling = (it for it in program.with_any(names - {"cut"}) if names & words_in(it.code))
    checks = (it for it in program.with_word("assert") if it.words & KNOWN.bounds)
    users = [it for it in (*checks, *calling, *binning) if it.index >= statement.index or it.scope]
    if len(users) > _MOST_USERS:
        return users
    return [
        it for it in users if not only_scores(case, it.calls, names) and not _reads_other_columns(case, it)
    ]


def _reads_other_columns(case: Case, user: Statement) -> bool:
    """Whether it names its columns, and none is the reported statement's or is made from that."""
    statement = case.statement
    stored = set(nodes.columns_picked(statement.assignment[0]) or ()) if statement.assignment else set()
    picked = [nodes.columns_picked(user.parents.get(it)) for it in user.variables if case.shape(it.value)]
    columns = {column for some in picked for column in some or ()}
    between = case.program.between(statement, user)
    is_derived = any(columns & it.words and stored & it.words and it.assignment for it in between)
    return bool(stored and picked) and all(picked) and not is_derived and columns.isdisjoint(stored)


def _may_change_width(case: Case, entry: Entry, node: cst.BaseExpression | None, site: Site) -> bool:
    if entry.does == "transformer" and entry.facts.columns == "kept" and entry.facts.learns != "categories":
        return False
    if isinstance(node, cst.Call):
        return not isinstance(nodes.value_given(node, *KNOWN.width_settings, at=0), cst.Integer)
    tool = case.value(name_of(node), site)
    widths = map(tool.content.settings.get, KNOWN.width_settings) if isinstance(tool, LibraryObject) else ()
    return not any(isinstance(it, Const) and type(it.value) is int for it in widths)


def only_scores(case: Case, calls: list[cst.Call], names: frozenset[str]) -> bool:
    """Whether such functions are called, but only as in `np.sqrt(mean_squared_error(y, predicted))`."""
    chosen = [call for call in calls if called_name(call) in names]
    scores = (nodes.value_given(call, at=0) for call in chosen)
    inner = (getattr(it, "expression", None) or getattr(it, "left", it) for it in scores)
    called = (called_name(it) if isinstance(it, cst.Call) else None for it in inner)
    is_metric = case.setting.catalog.function
    is_root = all(called_name(call) == "sqrt" for call in chosen)
    return bool(chosen) and all(
        it in KNOWN.takes_pipeline
        or (is_root and it == "mean")
        or is_metric(f"sklearn.metrics.{it}", exact=True)
        for it in called
    )
