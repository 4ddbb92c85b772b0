"""The general repair: a step stays in its place and keeps its rows, but learns from the training rows."""

from __future__ import annotations

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.engine.domain.marks import Learning
from leaklint.fixes.editing.naming import class_for_function, variable_for
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import changes_between
from leaklint.fixes.refusal import present, require
from leaklint.fixes.repairs.rewritten_statistics import statistic_lesson
from leaklint.fixes.slicing.applicability import applicable, require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.fits import OTHER_COLUMNS
from leaklint.fixes.slicing.teacher import Lesson, Teacher, teach


def repair(case: Case) -> str:
    require(case.learning.what not in KNOWN.label_encoders)
    learnings = sorted(
        {it.site.node: it for it in case.learnings[::-1]}.values(), key=lambda it: it.site.time
    )
    calls = {it: case.program.call_at(it.site) for it in learnings}
    reported = {call for _, call in calls.values()}
    teachers = []
    for learning, (statement, call) in calls.items():
        is_inner = learning.is_hand_written and not reported.isdisjoint(statement.around(call))
        if not is_inner:
            read = statistic_lesson if learning.is_hand_written else _fit_lesson
            teachers.append(teach(case, read(case, learning, statement, call)))
    is_seeded = any(cut.unseeded for teacher in teachers for cut in teacher.cuts)
    what = f"Compute `{case.learning.what}`" if case.learning.is_hand_written else f"Fit {case.learning.what}"
    return f"{what} on the training rows only{', and give the split a seed' if is_seeded else ''}"


def _fit_lesson(case: Case, learning: Learning, statement: Statement, call: cst.Call) -> Lesson:
    inputs = [it.value for it in call.args if name_of(it.keyword) in (None, "X", "y")]
    tables = case.trace.tables_read(case.trace.execution_at(learning.site)).keys()
    options = [it for it in call.args if it.value not in inputs]
    is_plain = not nodes.unpacks(call) and not any(nodes.names_in(it) & tables for it in options)
    only_learns = called_name(call) in KNOWN.scores_columns | KNOWN.fitting_methods - {"fit_transform"}
    require(
        is_plain and 1 <= len(inputs) <= 2 and (only_learns or not options), "the fit takes further arguments"
    )
    repeatable = KNOWN.mutating_methods | KNOWN.draws | case.program.defined
    inner = (called_name(it) for node in inputs for it in nodes.calls_in(node))
    require(repeatable.isdisjoint(inner), "the fit's input would have to be computed twice")
    require(
        not any(isinstance(it, cst.GeneratorExp) for it in inputs), "the fit's input can be read only once"
    )
    fit = method_call(call, *KNOWN.fitting_methods)
    if fit:
        _require_applicable(case, learning, fit)
    elif not only_learns:
        is_known = called_name(call) in KNOWN.class_of_function and len(inputs) == 1
        is_wide = case.is_wide(name_of(inputs[0]), learning.site)
        require(is_known and is_wide, f"`{learning.what}` does not keep what it learns")
        require_room_for_change(case, None, None, learning.site)

    def write(teacher: Teacher) -> None:
        is_by_name = nodes.is_plain_pick(nodes.first_access(nodes.without_conversions(inputs[0])))
        require(is_by_name or teacher.has_same_columns, OTHER_COLUMNS)
        if only_learns:
            require(not teacher.before, "the training rows have changed by the time of this fit")
            for node in inputs:
                case.draft.replace(statement, node, _first_piece(teacher, node) or teacher.rows(node))
            return
        made = (
            statement.text(fit.receiver)
            if fit
            else f"{class_for_function(case.program, case.draft, statement, call)}()"
        )
        fitted = f"{made}.fit({', '.join(map(teacher.rows, inputs))})"
        tool = name_of(fit.receiver) if fit else None
        if teacher.before and tool:
            _fit_earlier(case, teacher, tool, fitted)
            fitted = tool
        else:
            fitted = teacher.learned(fitted, *variable_for(learning.what))
        case.draft.replace(statement, call, f"{fitted}.transform({statement.text(inputs[0])})")

    return Lesson(statement, learning.site, learning.rows, inputs, write)


def _require_applicable(case: Case, learning: Learning, fit: MethodCall) -> None:
    if fit.method.value == "fit_on_texts":
        entry = case.setting.catalog.function("sklearn.CountVectorizer")
    else:
        entry = applicable(case, fit.receiver, learning.site)
    is_crossed = learning.what in KNOWN.cross_fitted and fit.method.value == "fit_transform"
    require(not is_crossed, f"{learning.what} has to encode the training rows apart from the others")
    require_room_for_change(case, entry, fit.receiver, learning.site)


def _first_piece(teacher: Teacher, node: cst.BaseExpression) -> str | None:
    """For `concat([train, test])`, where the training rows are all of the first table."""
    first = next(iter(nodes.stacked_by(node)), None)
    is_whole = first and [cut.code[1:] for cut in teacher.cuts] == [
        f"[:len({name_of(nodes.root_of(first))})]"
    ]
    return teacher.lesson.statement.text(first) if is_whole else None


def _fit_earlier(case: Case, teacher: Teacher, tool: str, fitted: str) -> None:
    before, statement = present(teacher.before), teacher.lesson.statement
    above = case.program.statements[before.index - 1]
    others = set(changes_between(case.program, tool, above, statement)) - {statement}
    require(not others, f"`{tool}` is fitted on other columns in between")
    teacher.require_in_sight(
        nodes.names_in(cst.parse_expression(fitted)) - {tool, present(teacher.other).name}
    )
    require(case.value(tool, teacher.site) is case.value(tool), f"`{tool}` is made anew for each table")
    case.draft.insert_before(before, [fitted], unrelated=True)
