"""Takes a statistic from the training rows, where a variable holds them or did so earlier."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from leaklint.catalog.words import role_in
from leaklint.fixes.case import Case
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.counterparts import counterpart, earlier_counterpart, holds_training_rows
from leaklint.fixes.reading.history import columns_meant
from leaklint.fixes.reading.nodes import (
    called_name,
    columns_picked,
    method_call,
    name_of,
    names_in,
    value_given,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.statistics import Statistic, StatisticVariables, read_statistic, statistics_in
from leaklint.fixes.reading.uses import changes
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.repairs.stored_statistics import use_training_variables


def take_here(case: Case) -> str:
    statistics = _reported_statistics(case)
    subject = statistics[0].table.value
    if _is_named_after_held_out_rows(case):
        return use_training_variables(case, subject)
    train, twin = the_only(counterpart(case, subject, column) for column in _columns(case, statistics))
    if twin:
        _share_statistics(case, twin, train, statistics)
    else:
        for each in statistics:
            case.draft.replace(case.statement, each.call, _spelled_for(case, each, train))
    return _message(statistics, train)


def take_earlier(case: Case) -> str:
    """The training table has been prepared further by now, so a variable keeps its statistic from before."""
    require(not case.statement.loops)
    statistics = _reported_statistics(case)
    subject = statistics[0].table.value
    require(not _is_named_after_held_out_rows(case))
    train, until = earlier_counterpart(case, subject, the_only(each.column for each in statistics))
    variables = StatisticVariables(case.draft, train)
    for each in statistics:
        require(names_in(each.call) == {subject} and (each.column or not each.access))
        case.draft.replace(case.statement, each.call, variables.name(each, _spelled_for(case, each, train)))
    case.draft.insert_before(until, variables.assignments, unrelated=True)
    return _message(statistics, train)


def take_for_each_column(case: Case) -> str:
    """As in `test[names].apply(lambda column: column.fillna(column.mean()))`."""
    require("lambda" in case.statement.words and case.learning.kind == "statistic" and not case.learning.by)
    applied = the_only(filter(None, (method_call(it, "apply", "transform") for it in case.statement.calls)))
    function = expect(the_only(applied.call.args).value, cst.Lambda)
    fill = present(method_call(function.body, "fillna"))
    centre = present(method_call(the_only(fill.call.args).value, *KNOWN.numeric_centres))
    parameter = the_only(function.params.params).name.value
    require(name_of(fill.receiver) == name_of(centre.receiver) == parameter and not centre.call.args)
    access = expect(applied.receiver, cst.Subscript)
    table = expect(access.value, cst.Name)
    columns = columns_picked(access) or columns_meant(case, access)
    train, twin = the_only(counterpart(case, table.value, column) for column in columns)
    require(not twin and not case.statement.loops)
    require(len(columns) > 1)  # of a series, the lambda would get single values
    own, theirs = case.statement.text(access), case.statement.text(access, {table: train})
    case.draft.replace(case.statement, applied.call, f"{own}.fillna({theirs}.{centre.method.value}())")
    return f"Take `{centre.method.value}` from `{train}`"


def _reported_statistics(case: Case) -> list[Statistic]:
    """All that the statement takes of the reported one's table."""
    require(case.learning.kind == "statistic" and not case.learning.by)
    marks = [mark for mark in case.marks if mark.learning.rows == case.learning.rows]
    require({mark.use for mark in marks} & {"fill", "scale"})
    require(any(holds_training_rows(case, name) for name in case.tables))  # before any parsing
    statement, reported = case.program.call_at(case.learning.site)
    # A function may be called with other tables, and a lambda is.
    require(statement is case.statement and "lambda" not in statement.words)
    subject = present(read_statistic(reported, case.tables)).table.value
    statistics = [each for each in statistics_in(statement, case.tables) if each.table.value == subject]
    calls = {case.program.call_at(mark.learning.site)[1] for mark in marks}
    require(calls <= {each.call for each in statistics})
    return statistics


def _is_named_after_held_out_rows(case: Case) -> bool:
    """Then a variable such as `test_mean` would no longer be what it says."""
    stored = name_of(case.statement.assignment[0]) if case.statement.assignment else None
    return stored is not None and stored not in case.tables and role_in(stored) not in (None, "train")


def _message(statistics: list[Statistic], train: str) -> str:
    names = " and ".join(dict.fromkeys(f"`{called_name(each.call)}`" for each in statistics))
    return f"Take {names} from `{train}`"


def _columns(case: Case, statistics: list[Statistic]) -> Sequence[str | None]:
    """Those that are summarised. None stands for the whole table."""
    named = [[each.column] if each.column else columns_meant(case, each.access) for each in statistics]
    return named[0] if named[0] and all(each == named[0] for each in named) else [None]


def _spelled_for(case: Case, statistic: Statistic, train: str) -> str:
    """A training file has more columns than a test file, and a statistic can fail on those."""
    spelled = case.statement.text(statistic.call, {statistic.table: train})
    sources = [case.frame(name).content.rows.sources for name in (train, statistic.table.value)]
    is_known_to_work = statistic.access or sources[0] == sources[1]
    if is_known_to_work or any(spelled in each.code for each in case.program.with_word(train)):
        return spelled
    # A fill passes over the columns that its own table lacks.
    fills = filter(None, (method_call(call, "fillna") for call in case.statement.calls))
    require(any(value_given(fill.call, "value", at=0) is statistic.call for fill in fills))
    centre = present(method_call(statistic.call, *KNOWN.numeric_centres))
    require(centre.receiver is statistic.table and case.frame(train).content.shape == "frame")
    require(all(name_of(each.keyword) == "numeric_only" for each in centre.call.args))
    return f"{train}.{centre.method.value}(numeric_only=True)"


def _share_statistics(case: Case, twin: Statement, train: str, statistics: list[Statistic]) -> None:
    """Keep the training rows' statistics in variables, from before `twin` rescales those rows."""
    statement, draft = case.statement, case.draft
    require(twin.always_precedes(statement) and twin.parent is statement.parent)
    theirs = [each for each in statistics_in(twin, case.tables) if each.table.value == train]
    require(len(theirs) == len(statistics))
    variables = StatisticVariables(draft, train)
    for own, other in zip(statistics, theirs, strict=True):
        keys = names_in(other.call) - {train}
        require(not any(changes(each, key) for each in case.program.between(twin, statement) for key in keys))
        name = variables.name(other, twin.text(other.call))
        draft.replace(twin, other.call, name)
        draft.replace(statement, own.call, name)
    draft.insert_before(twin, variables.assignments)
