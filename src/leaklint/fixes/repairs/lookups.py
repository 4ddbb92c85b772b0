"""Statistics that rows are looked up in: bins, and values for groups.

Each is written so that a held-out row also finds an entry if the training rows have nothing like it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.catalog.words import is_entity_column, is_identifier, is_time_column
from leaklint.engine.domain.values import Seq
from leaklint.fixes.editing.naming import names_for
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, method_call, name_of, value_given
from leaklint.fixes.refusal import expect, present, require
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.teacher import Lesson, Teacher

_ODD_BINS = "the bins have settings that a repair cannot carry over"
_ODD_GROUPS = "only a mean, a median or the like, by named keys, can be looked up for other rows"


def bins(case: Case, lesson: Lesson) -> None:
    """As in `pd.qcut(df["fare"], 4)`. The outer bins are opened, to take any held-out value."""
    statement, call, odd = lesson.statement, lesson.call, _ODD_BINS
    column = present(value_given(call, "x", at=0), odd)
    count = present(value_given(call, "q", "bins", at=1), odd)
    library, labels = statement.text(present(method_call(call), odd).receiver), value_given(call, "labels")
    require(len(call.args) == 2 + bool(labels), odd)
    require(labels or not case.program.matching(KNOWN.reads_edges), "the code reads the bins' edges")

    def write(teacher: Teacher) -> None:
        is_for_both = len(case.trace.executions(lesson.run.site.node)) > 1
        require(labels or is_for_both or not teacher.other, "the training rows' bins would have other names")
        # Fewer rows can give two equal quantiles, and so one bin fewer than there are labels.
        may_merge = lesson.what == "qcut" and bool(teacher.cuts)
        is_named = labels and name_of(labels) != "False"
        require(not (may_merge and is_named), "fewer rows may give fewer bins than labels")
        settings = f"{statement.text(count)}, retbins=True" + (', duplicates="drop"' if may_merge else "")
        learned = f"{library}.{lesson.what}({teacher.rows(column)}, {settings})[1][1:-1]"
        edges = teacher.learned(learned, *names_for(nodes.first_access(column), "edges"), always=True)
        named = f", labels={statement.text(labels)}" if labels else ""
        opened = f'[-float("inf"), *{edges}, float("inf")]'
        case.draft.replace(statement, call, f"{library}.cut({statement.text(column)}, {opened}{named})")

    lesson.teach([column], write)


def groups(case: Case, lesson: Lesson, called: MethodCall, *, fills: bool = False) -> None:
    """As in `df.groupby("city")["age"].transform("median")`. A new group gets a typical value."""
    statement, column, run = lesson.statement, called.receiver, lesson.run
    grouping = method_call(column, "groupby") or method_call(getattr(column, "value", None), "groupby")
    grouped, receiver, _ = present(grouping, _ODD_GROUPS)
    table = expect(receiver, cst.Name, _ODD_GROUPS)
    key = present(value_given(grouped, "by", at=0), _ODD_GROUPS)
    keys = present(case.history.names(key, run), _ODD_GROUPS)
    picked = nodes.column_key(column) if isinstance(column, cst.Subscript) else column

    def is_list(node: cst.CSTNode | None) -> bool:
        return isinstance(node, cst.List) or isinstance(case.trace.reads[run].get(name_of(node) or ""), Seq)

    is_transform = called.method.value == "transform"
    what = lesson.what if fills or not called.call.args else _named_statistic(called)
    require(what in {*KNOWN.group_summaries, "statistics"} and len(grouped.args) == 1, _ODD_GROUPS)
    require(not is_transform or not (column is grouped or is_list(picked)), _ODD_GROUPS)
    require(set(keys).isdisjoint(case.history.columns(column, run) or ()), _ODD_GROUPS)
    indexing = case.program.with_any(KNOWN.sets_index)
    require(all(it.words.isdisjoint(keys) for it in indexing), "the groups' key may be in the index")
    _require_familiar(case, keys)
    require_room_for_change(case, None, None, lesson.site)

    def write(teacher: Teacher) -> None:
        learned = statement.text(column if is_transform else called.call, {table: teacher.rows(table)})
        learned += f".{what}()" if is_transform else ""
        named = [*(nodes.columns_picked(column) or [what])[:1], "by", *(nodes.texts_of(key) or ["group"])]
        wish, by = "_".join(map(nodes.snake_case, named)), statement.text(key)
        values = teacher.learned(learned, wish, f"{what}_{wish}", always=True)
        if not is_transform:
            require(not teacher.other, "the held-out table may have other groups")
            found = f"{values}.reindex({statement.text(grouped)}.size().index)"
        elif is_list(key) or case.program.with_any(KNOWN.makes_categorical):
            listed = by if is_list(key) else f"[{by}]"
            found = statement.text(column, {grouped: f"{table.value}[{listed}].join({values}, on={by})"})
        else:
            found = f"{table.value}[{by}].map({values})"
        found += f".fillna({values}.{KNOWN.group_summaries.get(what, 'median(numeric_only=True)')})"
        own = statement.text(column, {grouped: table.value})
        case.draft.replace(statement, called.call, f"{own}.fillna({found})" if fills else found)

    lesson.columns = [key, picked]
    lesson.rows = case.trace.rows(present(lesson.tables.get(table.value), _ODD_GROUPS), lesson.site)
    lesson.teach([table], write)


def _named_statistic(called: MethodCall) -> str:
    """That of `transform("mean")` or `agg(top=("age", "max"))`, or "statistics" for several."""
    given = [nodes.elements_of(it.value)[-1] if it.keyword else it.value for it in called.call.args]
    listed = [it.value for it in given[0].elements] if isinstance(given[0], cst.Dict) else given
    named = [name for node in listed for name in present(nodes.texts_of(node), _ODD_GROUPS)]
    require(KNOWN.group_summaries.keys() >= set(named), _ODD_GROUPS)
    require(len(named) == 1 or called.method.value != "transform", _ODD_GROUPS)
    return named[0] if len(named) == 1 else "statistics"


def _require_familiar(case: Case, keys: Sequence[str]) -> None:
    """Rows that are not held out at random have their own dates, and entities unless they are the latest."""
    for key, split in product(keys, (it for it in case.splits if it.split_kind != "random")):
        is_on_time = split.split_kind == "condition" or split.train.order.kind == "oldest first"
        is_apart = case.may_lack_values or is_entity_column(key) or is_identifier(key)
        is_own = is_time_column(key) or (is_apart and not is_on_time)
        require(not is_own, "the held-out rows are likely to be in other groups than the training rows")
