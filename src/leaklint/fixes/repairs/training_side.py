"""Takes a statistic, or a fit, from the training rows where a variable already holds them."""

from __future__ import annotations

from difflib import SequenceMatcher

import libcst as cst

from leaklint.domain.names import role_in
from leaklint.domain.relations import contains
from leaklint.domain.values import Frame, resolved
from leaklint.fixes.case import Case
from leaklint.fixes.history import Event, history, outline
from leaklint.fixes.nodes import called_name, method_call, name_of, names_in, value_given
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import NoFixError, expect, present, require, the_only
from leaklint.fixes.statistics import Statistic, read_statistic
from leaklint.fixes.uses import changes, owner


def repair_statistic(case: Case) -> str:
    statement = case.statement
    require(case.learning.kind == "statistic" and not case.learning.by)
    # A function may be called with other tables, and a lambda is.
    require("lambda" not in statement.words)
    marks = [mark for mark in case.marks if mark.learning.rows == case.learning.rows]
    require({mark.use for mark in marks} & {"fill", "scale"})
    require(any(_holds_training_rows(case, name) for name in case.tables))  # before any parsing
    subject = present(read_statistic(_call_of_learning(case), case.tables)).table.value
    statistics = [each for each in _statistics_in(case, statement) if each.table.value == subject]
    calls = {case.program.call_at(mark.learning.site)[1] for mark in marks}
    require(calls <= {each.call for each in statistics})
    if statement.assignment and (stored := name_of(statement.assignment[0])) not in case.tables:
        require(role_in(stored or "") in (None, "train"))  # `test_mean` would no longer be what it says

    columns = {each.column for each in statistics}
    train, twin = _counterpart(case, subject, columns.pop() if len(columns) == 1 else None)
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


def _training_part(case: Case, given: cst.BaseExpression) -> str:
    if isinstance(given, cst.Name):
        train, twin = _counterpart(case, given.value, None)
        require(not twin)
        return train
    stacking = expect(given, cst.Call)
    require(called_name(stacking) in ("concat", "concatenate", "vstack") and len(stacking.args) == 1)
    parts = value_given(stacking, at=0)
    require(isinstance(parts, cst.List | cst.Tuple))
    names = [present(name_of(element.value)) for element in getattr(parts, "elements", ())]
    return the_only(name for name in names if _holds_training_rows(case, name))


def _call_of_learning(case: Case) -> cst.Call:
    statement, call = case.program.call_at(case.learning.site)
    require(statement is case.statement)
    return call


def _statistics_in(case: Case, statement: Statement) -> list[Statistic]:
    return [found for call in statement.calls if (found := read_statistic(call, case.tables))]


def _holds_training_rows(case: Case, name: str) -> bool:
    frame = case.value(name)
    if not isinstance(frame, Frame) or frame.content.by is not None:
        return False
    rows = frame.content.rows
    return all(contains(rows, it.train) and case.study.separation(rows, it.rows) for it in case.affected)


def _counterpart(case: Case, subject: str, column: str | None) -> tuple[str, Statement | None]:
    """The variable with the training rows of the column, as `subject` has it.

    If its own copy of the reported statement has rescaled it already, that statement comes with it.
    """
    candidates = [name for name in sorted(case.tables - {subject}) if _holds_training_rows(case, name)]
    wanted = _outlines(history(case, subject, column))
    for name in sorted(candidates, key=lambda name: -SequenceMatcher(None, name, subject).ratio()):
        try:
            _require_same_kind(case, name, subject)
            events = history(case, name, column)
        except NoFixError:
            continue
        if _outlines(events) == wanted:
            return name, None
        if _outlines(events) == [outline(case, case.statement), *wanted]:
            return name, events[0].statement
    raise NoFixError


def _outlines(events: list[Event]) -> list[object]:
    return [event.outline for event in events]


def _require_same_kind(case: Case, train: str, subject: str) -> None:
    frames = case.frame(train), case.frame(subject)
    require(frames[0].content.shape == frames[1].content.shape)
    require(owner(case.program, case.statement, train) is case.statement.scope)
    deletions = (each for each in case.program.with_word(train) if each.keyword == "del")
    require(not any(each.index < case.statement.index and _deletes(each, train) for each in deletions))
    if any(loop.binds(subject) for loop in case.statement.loops):
        # Each other table of the loop would get these training rows' statistic too.
        passes = (each for each in case.study.record.bindings if each.name == subject)
        loops = case.leak.site.context.loops
        require({resolved(it.value) for it in passes if it.context.loops[:1] == loops[:1]} == set(frames))


def _deletes(statement: Statement, name: str) -> bool:
    target = expect(statement.node, cst.Del).target
    parts = [each.value for each in target.elements] if isinstance(target, cst.Tuple) else [target]
    return name in map(name_of, parts)


def _has_same_columns(case: Case, train: str, subject: str, statistic: Statistic) -> bool:
    """A training file has more columns than a test file, and a statistic can fail on those."""
    sources = [case.frame(name).content.rows.sources for name in (train, subject)]
    spelled = case.statement.text(statistic.call, {statistic.table: train})
    return sources[0] == sources[1] or any(spelled in each.code for each in case.program.with_word(train))


def _share_statistics(case: Case, twin: Statement, train: str, statistics: list[Statistic]) -> None:
    """Keep the training rows' statistics in variables, from before `twin` rescales those rows."""
    statement, draft = case.statement, case.draft
    require(twin.always_precedes(statement) and twin.parent is statement.parent)
    theirs = [each for each in _statistics_in(case, twin) if each.table.value == train]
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
