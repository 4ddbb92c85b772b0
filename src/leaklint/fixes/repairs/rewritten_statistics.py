"""How each kind of hand-written statistic is written so that it learns from the training rows."""

from __future__ import annotations

import re
from collections.abc import Callable

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.catalog.words import role_in
from leaklint.engine.domain.marks import Learning
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of, value_given
from leaklint.fixes.reading.script import Statement
from leaklint.fixes.reading.visibility import later_uses
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.fits import OTHER_COLUMNS
from leaklint.fixes.slicing.teacher import Lesson, Teacher

_MAY_BE_EMPTY = "the rows that it summarises may all be held out"
_IN_FUNCTION = "the statistic is computed inside a function that the table applies"
_ROLE = re.compile(r"test(?:ing)?|valid(?:ation)?|val|tst|holdout", re.IGNORECASE)


def statistic_lesson(case: Case, learning: Learning, statement: Statement, call: cst.Call) -> Lesson:
    reader = _Reader(case, learning, statement)
    function = next((it for it in statement.around(call) if isinstance(it, cst.Lambda)), None)
    if function and (applied := reader.applied_fill(function, call)):
        return reader.by_group(applied, fills=True) if learning.by else reader.by_column(applied)
    if learning.by:
        require(not function, _IN_FUNCTION)
        return reader.by_group(present(method_call(call)), fills=False)
    if function:
        takers = (called_name(it) for it in statement.around(function) if isinstance(it, cst.Call))
        require(
            next(takers, None) in ("assign", "pipe") or not reader.uses_parameter(function, call),
            _IN_FUNCTION,
        )
    return reader.bins(call) if called_name(call) in KNOWN.binning else reader.summary(call)


class _Reader:
    def __init__(self, case: Case, learning: Learning, statement: Statement) -> None:
        self.case, self.draft, self.learning, self.statement = case, case.draft, learning, statement
        self.what = learning.what
        self.tables = case.trace.tables_read(case.trace.execution_at(learning.site))

    def _lesson(self, inputs: list[cst.BaseExpression], write: Callable[[Teacher], None]) -> Lesson:
        centre = self.what if self.what in KNOWN.centres and not self.learning.by else None
        return Lesson(self.statement, self.learning.site, self.learning.rows, inputs, write, centre)

    def _names(self, access: cst.CSTNode | None, what: str) -> list[str]:
        """What to call something that is learned from these columns, best first."""
        picked = nodes.columns_picked(access) or []
        column = nodes.snake_case(picked[0]) if len(picked) == 1 else ""
        return [f"{column}_{what}", f"train_{column}_{what}"] if column else [f"train_{what}"]

    def summary(self, call: cst.Call) -> Lesson:
        """As in `df["age"].median()`, or `np.mean(df[df["class"] == 3]["fare"])`."""
        statement = self.statement
        after = (it.attr.value for it in statement.around(call) if isinstance(it, cst.Attribute))
        is_commonest = self.what == "value_counts" and not KNOWN.takes_commonest.isdisjoint(after)
        require(
            self.what in KNOWN.summaries or is_commonest, f"`{self.what}` depends on how many rows there are"
        )
        require_room_for_change(self.case, None, None, self.learning.site)
        outer = next((it for it in statement.around(call) if isinstance(it, cst.Call | cst.Comparison)), None)
        is_sought = method_call(outer, "replace") or isinstance(outer, cst.Comparison)
        require(
            not (is_sought and self.what in KNOWN.bounds),
            "the code looks for the very row that has this value",
        )
        roots = [name for name in nodes.variables_in(call) if name.value in self.tables]
        require(roots, "the rows that it summarises are not in a variable of their own")
        self._require_all_kinds_of_rows(call)
        parts = [self._columns_around(root) for root in roots]
        has_mask = any(map(nodes.is_row_test, nodes.walk(call))) and len(roots) > 1

        def write(teacher: Teacher) -> None:
            if has_mask and teacher.cuts:
                table = the_only(root.value for root in roots)
                narrowed = teacher.learned(
                    teacher.rows(roots[0]),
                    "training_part" if role_in(table) else f"{table}_train",
                    always=True,
                )
                replacing: dict[cst.CSTNode, str] = dict.fromkeys(roots, narrowed)
            else:
                replacing = {part: self._with_own_columns(teacher, part, call) for part in parts}
            text = teacher.learned(statement.text(call, replacing), *self._names(parts[0], self.what))
            if not (teacher.other and self._renames_variable(teacher)) or not self._uses_twin(teacher):
                self.draft.replace(statement, call, text)

        lesson = self._lesson(parts, write)
        lesson.rows = the_only(
            self.case.trace.rows(self.tables[it.value], self.learning.site) for it in roots
        )
        return lesson

    def _columns_around(self, root: cst.Name) -> cst.BaseExpression:
        pick = self.statement.parents.get(root)
        is_method = isinstance(self.statement.parents.get(pick or root), cst.Call) and isinstance(
            pick, cst.Attribute
        )
        is_method = is_method and getattr(self.statement.parents[present(pick)], "func", None) is pick
        is_pick = isinstance(pick, cst.Attribute | cst.Subscript) and pick.value is root and not is_method
        is_column = (
            is_pick
            and nodes.is_plain_pick(pick)
            and self.tables.keys() & nodes.names_in(present(pick)) == {root.value}
        )
        return pick if is_column and isinstance(pick, cst.BaseExpression) else root

    def _require_all_kinds_of_rows(self, call: cst.Call) -> None:
        """Positions and labels mean other rows in another table, and a narrow test may leave it none."""
        inside = nodes.walk(call)
        tests = [node for node in inside if isinstance(node, cst.Comparison)]
        require(
            len(tests) <= 1 and all(nodes.names_in(it) <= self.tables.keys() for it in tests), _MAY_BE_EMPTY
        )
        for pick in (node for node in inside if isinstance(node, cst.Subscript)):
            first = getattr(pick.slice[0].slice, "value", None)
            is_mask = nodes.is_row_test(first) or name_of(first) in self.tables
            require(
                nodes.takes_every_row(pick) or is_mask, "the rows that it summarises are picked by position"
            )
        is_own = any(called_name(it) in self.case.program.defined for it in nodes.calls_in(call))
        require(not is_own, "its rows come from a function that would have to be called on other ones")

    def _with_own_columns(self, teacher: Teacher, part: cst.BaseExpression, call: cst.Call) -> str:
        """A statistic of a whole table must not gain the columns that only the training table has."""
        text = teacher.rows(part)
        is_picked = any(
            isinstance(it, cst.Subscript) and it in nodes.walk(call) for it in self.statement.around(part)
        )
        if not isinstance(part, cst.Name) or is_picked or teacher.has_same_columns:
            return text
        is_frame = self.case.shape(teacher.subject, self.learning.site) == "frame"
        require(is_frame and self.case.leak.code == "LK104", OTHER_COLUMNS)
        is_fill = any(method_call(it, "fillna") for it in self.statement.around(call))
        is_tolerant = value_given(call, "numeric_only") or self.what == "mode"
        return text if is_fill and is_tolerant else f"{text}.filter({teacher.subject}.columns)"

    def _renames_variable(self, teacher: Teacher) -> bool:
        """Whether the statistic is kept in a variable such as `test_mean`, whose name would become untrue."""
        names = [name.value for name in self.statement.targets]
        return (
            any(role_in(name) in ("test", "validation") for name in names) and not self.tables.keys() & names
        )

    def _uses_twin(self, teacher: Teacher) -> bool:
        """Gives the variable a true name. True if the training rows' own variable takes its place."""
        case, statement = self.case, self.statement
        target = the_only(statement.targets)
        name = _ROLE.sub("train", target.value)
        twin = case.trace.binding(name, self.learning.site)
        run = case.trace.execution_at(self.learning.site)
        if twin and twin.execution:
            theirs = present(nodes.assigned_to(twin.execution.site.node, name))
            is_alike = case.history.outline(theirs, twin.execution) == case.history.outline(
                present(statement.value), run
            )
            is_fresh = is_alike and teacher.is_as_at(twin.execution)
            require(
                is_fresh and not statement.parent,
                f"`{target.value}` would hold a statistic of the training rows",
            )
            self.draft.delete(statement)
        else:
            name = self.draft.fresh_name(name, meaning=statement.index)
            self.draft.replace(statement, target, name)
        for use in later_uses(case.program, target.value, statement):
            is_shown = isinstance(use.node, cst.Expr) and "inplace" not in use.words
            is_plain = (
                use.tree and not use.binds(target.value) and statement.always_precedes(use) and not is_shown
            )
            require(
                is_plain,
                f"`{target.value}` is also shown or set elsewhere, as a statistic of the held-out rows",
            )
            for each in use.variables:
                if each.value == target.value:
                    self.draft.replace(use, each, name)
        return bool(twin)

    def bins(self, call: cst.Call) -> Lesson:
        """As in `pd.qcut(df["fare"], 4)`. The outer bins are opened, to take any held-out value."""
        statement = self.statement
        column, count = value_given(call, "x", at=0), value_given(call, "q", "bins", at=1)
        labels = value_given(call, "labels")
        is_plain = isinstance(call.func, cst.Attribute) and len(call.args) == 2 + bool(labels)
        require(is_plain and column and count, "the bins have settings that a repair cannot carry over")
        require(
            not self.case.program.with_any(("mid", "left", "right")) or labels,
            "the code reads the bins' edges",
        )

        def write(teacher: Teacher) -> None:
            require(labels or not teacher.other, "the training table's bins would have other names")
            library = statement.text(expect(call.func, cst.Attribute).value)
            # Fewer rows can give two equal quantiles, and so one bin fewer than there are labels.
            may_merge = self.what == "qcut" and bool(teacher.cuts)
            require(
                not (may_merge and labels and name_of(labels) != "False"),
                "fewer rows may give fewer bins than labels",
            )
            settings = f"{statement.text(count)}, retbins=True" + (', duplicates="drop"' if may_merge else "")
            learned = f"{library}.{self.what}({teacher.rows(present(column))}, {settings})[1][1:-1]"
            edges = teacher.learned(
                learned, *self._names(nodes.first_access(present(column)), "edges"), always=True
            )
            bins = f'[-float("inf"), *{edges}, float("inf")]' + (
                f", labels={statement.text(labels)}" if labels else ""
            )
            self.draft.replace(statement, call, f"{library}.cut({statement.text(column)}, {bins})")

        return self._lesson([present(column)], write)

    @staticmethod
    def uses_parameter(function: cst.Lambda, call: cst.Call) -> bool:
        return any(each.name.value in nodes.names_in(call) for each in function.params.params)

    def applied_fill(self, function: cst.Lambda, call: cst.Call) -> MethodCall | None:
        """The call around `lambda x: x.fillna(x.median())`."""
        name, filled = (
            function.params.params[0].name.value if function.params.params else "",
            method_call(function.body, "fillna"),
        )
        taker = self.statement.parents.get(self.statement.parents[function])
        is_plain = filled and self.statement.text(function.body) == f"{name}.fillna({name}.{self.what}())"
        applied = method_call(taker, "transform", *([] if self.learning.by else ["apply"]))
        return (
            applied
            if is_plain and applied and len(applied.call.args) == 1 and self.what in KNOWN.numeric_centres
            else None
        )

    def by_column(self, applied: MethodCall) -> Lesson:
        table = applied.receiver
        require(nodes.is_plain_pick(table), _IN_FUNCTION)

        def write(teacher: Teacher) -> None:
            require(not name_of(table) or teacher.has_same_columns, OTHER_COLUMNS)
            learned = teacher.learned(f"{teacher.rows(table)}.{self.what}()", *self._names(table, self.what))
            self.draft.replace(
                self.statement, applied.call, f"{self.statement.text(table)}.fillna({learned})"
            )

        return self._lesson([table], write)

    def by_group(self, called: MethodCall, *, fills: bool) -> Lesson:
        """As in `df.groupby("city")["age"].transform("median")`. A new group gets a typical value."""
        statement, column = self.statement, called.receiver
        odd = "only the mean or median of one column, by named keys, can be looked up for other rows"
        grouping = present(method_call(getattr(column, "value", None), "groupby"), odd)
        table, key = expect(grouping.receiver, cst.Name, odd), value_given(grouping.call, "by", at=0)
        keys, [value, *others] = present(nodes.texts_of(key), odd), present(nodes.columns_picked(column), odd)
        is_transform = called.method.value == "transform"
        what = self.what if fills or not is_transform else nodes.text_of(value_given(called.call, at=0))
        is_single = isinstance(column, cst.Attribute) or not isinstance(
            nodes.column_key(expect(column, cst.Subscript)), cst.List
        )
        is_plain = len(grouping.call.args) == 1 and len(called.call.args) == is_transform and is_single
        require(what in KNOWN.numeric_centres and is_plain and not others and value not in keys, odd)

        def write(teacher: Teacher) -> None:
            learned = f"{statement.text(column, {table: teacher.rows(table)})}.{what}()"
            wish = "_".join([nodes.snake_case(value), "by", *map(nodes.snake_case, keys)])
            groups = teacher.learned(learned, wish, f"{what}_{wish}", always=True)
            spelled, typical = statement.text(key), f"{groups}.{what}()"
            if not is_transform:
                require(not teacher.other, "the held-out table may have other groups")
                every = f"{statement.text(grouping.call)}.size().index"
                looked_up = f"{groups}.reindex({every}).fillna({typical})"
            elif isinstance(key, cst.List) or self.case.program.with_any(KNOWN.makes_categorical):
                listed = spelled if isinstance(key, cst.List) else f"[{spelled}]"
                picked = statement.text(
                    column, {grouping.call: f"{table.value}[{listed}].join({groups}, on={spelled})"}
                )
                looked_up = f"{picked}.fillna({typical})"
            else:
                looked_up = f"{table.value}[{spelled}].map({groups}).fillna({typical})"
            own = statement.text(column, {grouping.call: table.value})
            self.draft.replace(statement, called.call, f"{own}.fillna({looked_up})" if fills else looked_up)

        lesson = self._lesson([table], write)
        lesson.columns, lesson.rows = (
            [value, *keys],
            self.case.trace.rows(present(self.tables.get(table.value), odd), self.learning.site),
        )
        return lesson
