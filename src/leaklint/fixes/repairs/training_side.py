"""Takes a statistic, or a fit, from the training rows where a variable already holds them."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from leaklint.domain.names import role_in
from leaklint.fixes.case import Case
from leaklint.fixes.counterparts import counterpart, holds_training_rows
from leaklint.fixes.history import columns_meant
from leaklint.fixes.nodes import called_name, method_call, name_of, names_in, value_given
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.repairs.stored_statistics import use_training_variables
from leaklint.fixes.statistics import Statistic, read_statistic, statistics_in
from leaklint.fixes.uses import changes


def repair_statistic(case: Case) -> str:
    require(case.learning.kind == "statistic" and not case.learning.by)
    marks = [mark for mark in case.marks if mark.learning.rows == case.learning.rows]
    require({mark.use for mark in marks} & {"fill", "scale"})
    require(any(holds_training_rows(case, name) for name in case.tables))  # before any parsing
    statement = case.statement
    # A function may be called with other tables, and a lambda is.
    require("lambda" not in statement.words)
    subject = present(read_statistic(_call_of_learning(case), case.tables)).table.value
    statistics = [each for each in statistics_in(statement, case.tables) if each.table.value == subject]
    calls = {case.program.call_at(mark.learning.site)[1] for mark in marks}
    require(calls <= {each.call for each in statistics})
    stored = name_of(statement.assignment[0]) if statement.assignment else None
    if stored and stored not in case.tables and role_in(stored) not in (None, "train"):
        return use_training_variables(case, subject)  # `test_mean` would no longer be what it says

    train, twin = the_only(counterpart(case, subject, column) for column in _columns(case, statistics))
    if twin:
        _share_statistics(case, twin, train, statistics)
    else:
        for each in statistics:
            require(each.access or _has_same_columns(case, train, subject, each))
            case.draft.replace(statement, each.table, train)
    names = " and ".join(dict.fromkeys(f"`{called_name(each.call)}`" for each in statistics))
    return f"Take {names} from `{train}`"


def repair_fit(case: Case) -> str:
    """`scaler.fit(X)` below the split, or `scaler.fit(pd.concat([train, test]))`."""
    fit = present(method_call(case.call, "fit"))
    require(case.estimator(fit.receiver).does != "model")
    trains = []
    for argument in fit.call.args:
        require(name_of(argument.keyword) in (None, "X", "y"))
        trains.append(_training_part(case, argument.value))
        case.draft.replace(case.statement, argument.value, trains[-1])
    return f"Fit on `{trains[0]}` only"


def _columns(case: Case, statistics: list[Statistic]) -> Sequence[str | None]:
    """Those that are summarised. None stands for the whole table."""
    named = [[each.column] if each.column else columns_meant(case, each.access) for each in statistics]
    return named[0] if named[0] and all(each == named[0] for each in named) else [None]


def _training_part(case: Case, given: cst.BaseExpression) -> str:
    if isinstance(given, cst.Name):
        train, twin = counterpart(case, given.value, None)
        require(not twin)
        return train
    stacking = expect(given, cst.Call)
    require(called_name(stacking) in ("concat", "concatenate", "vstack") and len(stacking.args) == 1)
    parts = value_given(stacking, at=0)
    require(isinstance(parts, cst.List | cst.Tuple))
    names = [present(name_of(element.value)) for element in getattr(parts, "elements", ())]
    return the_only(name for name in names if holds_training_rows(case, name))


def _call_of_learning(case: Case) -> cst.Call:
    statement, call = case.program.call_at(case.learning.site)
    require(statement is case.statement)
    return call


def _has_same_columns(case: Case, train: str, subject: str, statistic: Statistic) -> bool:
    """A training file has more columns than a test file, and a statistic can fail on those."""
    sources = [case.frame(name).content.rows.sources for name in (train, subject)]
    spelled = case.statement.text(statistic.call, {statistic.table: train})
    return sources[0] == sources[1] or any(spelled in each.code for each in case.program.with_word(train))


def _share_statistics(case: Case, twin: Statement, train: str, statistics: list[Statistic]) -> None:
    """Keep the training rows' statistics in variables, from before `twin` rescales those rows."""
    statement, draft = case.statement, case.draft
    require(twin.always_precedes(statement) and twin.parent is statement.parent)
    theirs = [each for each in statistics_in(twin, case.tables) if each.table.value == train]
    require(len(theirs) == len(statistics))
    variables: dict[str, str] = {}
    for own, other in zip(statistics, theirs, strict=True):
        keys = names_in(other.call) - {train}
        require(not any(changes(each, key) for each in case.program.between(twin, statement) for key in keys))
        value = twin.text(other.call)
        if value not in variables:
            variables[value] = draft.fresh_name(*other.variable_names(train))
        draft.replace(twin, other.call, variables[value])
        draft.replace(statement, own.call, variables[value])
    draft.insert_before(twin, (f"{name} = {value}" for value, name in variables.items()))
