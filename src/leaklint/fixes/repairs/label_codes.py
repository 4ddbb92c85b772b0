"""Gives a held-out column the training rows' category codes, where a label encoder is fitted on it anew.

The encoder's own `transform` raises an error on a new category. Looking it up in `classes_` gives it -1.
"""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from leaklint.catalog.words import is_time_column, words
from leaklint.fixes.case import Case
from leaklint.fixes.editing.draft import trailing_comment
from leaklint.fixes.editing.imports import module_name
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.fits import Fit, changes_between, construction, fits_of, made_at, training_fit
from leaklint.fixes.reading.history import columns_meant, history, outlines
from leaklint.fixes.reading.nodes import (
    called_name,
    column_key,
    columns_picked,
    name_of,
    root_of,
    snake_case,
    value_given,
)
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.table_loops import read_table_loop
from leaklint.fixes.reading.uses import changes, definition, later_uses
from leaklint.fixes.refusal import present, require, the_only
from leaklint.sources.mentions import WORD

_NOTE = "  # -1 if unseen in training"


def repair(case: Case) -> str:
    require(case.learning.what in KNOWN.label_encoders)
    statement, refit = case.statement, Fit(case.statement, case.call)
    _require_no_other_use(case, _encoder(case, refit))
    key = name_of(column_key(refit.data)) if isinstance(refit.data, cst.Subscript) else None
    column = key or _named_column(refit)
    if key:
        classes = _from_same_pass(case, refit, key)
    elif statement.parent and statement.parent.binds(_table(refit)):
        classes = _fit_above_loop(case, refit, column)
    else:
        classes = _from_training_fit(case, refit, column)
    case.draft.replace(statement, refit.call.func, f"{classes}.get_indexer")
    if not trailing_comment(statement):
        case.draft.splice(statement, statement.end, statement.end, _NOTE)
    return f"Give `{column}` the training rows' codes"


def _table(fit: Fit) -> str:
    return present(root_of(fit.data)).value


def _encoder(case: Case, fit: Fit) -> str:
    """Of a statement such as `table["port"] = encoder.fit_transform(table["port"])`."""
    require(fit.statement.assignment and fit.statement.value is fit.call)
    require(called_name(fit.call) == "fit_transform" and [it.keyword for it in fit.call.args] == [None])
    require(name_of(getattr(fit.data, "value", None)) and case.is_pandas(_table(fit)))
    return present(fit.tool)


def _named_column(fit: Fit) -> str:
    return the_only(present(columns_picked(fit.data)))


def _require_shared_categories(case: Case, column: str, training: Statement | None = None) -> None:
    """Dates, identifiers and each table's own bins would all be new, and all get -1."""
    require(not is_time_column(column) and set(words(column)).isdisjoint(KNOWN.words_for_identifier))
    sources = set(WORD.findall(column))
    for statement in reversed(case.program.statements[: case.statement.index]):
        target, is_assigned, value = statement.code.partition("=")
        if is_assigned and statement is not training and not sources.isdisjoint(WORD.findall(target)):
            require(statement.words.isdisjoint(KNOWN.makes_own_categories))
            sources |= set(WORD.findall(value)) - case.tables


def _require_no_other_use(case: Case, tool: str) -> None:
    """Nothing may need what the removed fit learned, or codes from 0 up."""
    program, statement = case.program, case.statement
    for use in later_uses(program, tool, statement):
        require(len(fits_of(use, tool)) == sum(name.value == tool for name in use.variables))
    start = statement.loops[-1] if statement.loops else statement
    later = (each for each in program.statements if each.index > start.index or each.scope)
    code = (each for each in later if each.keyword not in ("import", "from"))
    doubtful = (each for each in code if not each.words.isdisjoint(KNOWN.needs_known_codes))
    require(all(_only_scores(case, each) for each in doubtful))


def _only_scores(case: Case, statement: Statement) -> bool:
    """As in `np.sqrt(mean_squared_error(y, predicted))`, where the function never sees a code."""
    calls = [each for each in statement.calls if called_name(each) in KNOWN.needs_known_codes]
    for call in calls:
        given = value_given(call, at=0)
        score = given.expression if isinstance(given, cst.UnaryOperation) else given
        name = called_name(score) if isinstance(score, cst.Call) else None
        if name not in KNOWN.takes_pipeline and not case.catalog.function(
            f"sklearn.metrics.{name}", exact=True
        ):
            return False
    return statement.words.intersection(KNOWN.needs_known_codes) == set(map(called_name, calls))


def _index_of(case: Case, encoder: str, at: Statement) -> str:
    return f"{module_name(case.program, at, 'pandas')}.Index({encoder}.classes_)"


def _name_classes(case: Case, column: str) -> str:
    return case.draft.fresh_name(f"{snake_case(column)}_classes")


def _fit_above_loop(case: Case, refit: Fit, column: str) -> str:
    loop, tool = read_table_loop(case, refit), present(refit.tool)
    _require_shared_categories(case, column)
    require(definition(case.program, tool, refit.statement).index < loop.header.index)
    name, classes = _name_classes(case, column), f"{tool}.fit({loop.training_data})"
    case.draft.insert_before(loop.header, [f"{name} = {_index_of(case, classes, loop.header)}"])
    return name


def _from_training_fit(case: Case, refit: Fit, column: str) -> str:
    fit, statement = training_fit(case, refit), refit.statement
    require(fit.statement.always_precedes(statement) and fit.statement.scope is statement.scope)
    require(not statement.loops)
    tool, theirs = _encoder(case, fit), _named_column(fit)
    _require_shared_categories(case, column, fit.statement)
    before_fit = history(case, _table(fit), theirs, fit.statement)
    require(outlines(before_fit) == outlines(history(case, _table(refit), column)))
    require(construction(case, fit) == construction(case, refit))
    refits = changes_between(case, tool, fit.statement, statement)
    made = made_at(case, refit)[0]
    # An encoder that was made for this fit alone goes with it.
    if later_uses(case.program, present(refit.tool), made) == [statement] and made.parent is statement.parent:
        case.draft.delete(made)
        refits = [each for each in refits if each is not made]
    if not refits:
        return _index_of(case, tool, statement)
    name = _name_classes(case, column)
    case.draft.insert_after(fit.statement, [f"{name} = {_index_of(case, tool, fit.statement)}"])
    return name


def _from_same_pass(case: Case, refit: Fit, key: str) -> str:
    """In a loop over columns, each pass fits the encoder on the training table first."""
    statement, tool = refit.statement, present(refit.tool)
    loop = present(statement.parent)
    require(statement.loops == [loop] and loop.binds(key))
    fit = training_fit(case, refit)
    require(fit.statement.parent is loop and fit.statement.index < statement.index)
    require(_encoder(case, fit) == tool and not changes_between(case, tool, fit.statement, statement))
    require(not any(changes(each, key) for each in case.program.body_of(loop)))
    columns = columns_meant(case, refit.data)
    for column in columns:
        _require_shared_categories(case, column, fit.statement)
    meant: Sequence[str | None] = columns
    for name in meant or [None]:
        # Both tables have the column, since both are read. So what else they have lost does not count.
        training, held_out = (
            [event for event in history(case, _table(each), name) if not event.narrows]
            for each in (fit, refit)
        )
        training = [event for event in training if event.statement is not fit.statement]
        require(outlines(training) == outlines(held_out))
        require(all(it.statement.words.isdisjoint(KNOWN.makes_own_categories) for it in held_out))
    return _index_of(case, tool, statement)
