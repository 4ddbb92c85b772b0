"""How each kind of hand-written statistic is written so that it learns from the training rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import product

import libcst as cst

from leaklint.catalog.repairs import KNOWN
from leaklint.catalog.words import is_entity_column, is_identifier, is_time_column, role_in
from leaklint.engine.domain.marks import Learning
from leaklint.engine.domain.rows import Rows
from leaklint.engine.domain.values import Seq
from leaklint.fixes.editing.library_names import imported
from leaklint.fixes.reading import nodes
from leaklint.fixes.reading.nodes import MethodCall, called_name, method_call, name_of, value_given
from leaklint.fixes.reading.script import Replacements, Statement
from leaklint.fixes.reading.visibility import later_uses
from leaklint.fixes.refusal import expect, expression, present, require, the_only
from leaklint.fixes.slicing.applicability import require_room_for_change
from leaklint.fixes.slicing.case import Case
from leaklint.fixes.slicing.counterparts import makes_own_columns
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
        taker = expect(
            next((it for it in statement.around(function) if type(it) is cst.Call), None),
            cst.Call,
            _IN_FUNCTION,
        )
        is_by_column = called_name(taker) == "apply" and len(taker.args) == 1 and reader.is_table(taker.func)
        is_whole = called_name(taker) in ("assign", "pipe") or is_by_column
        require(is_whole or not reader.uses_parameter(function, call), _IN_FUNCTION)
    if learning.what == "zscore":
        return reader.z_scores(call)
    return reader.bins(call) if called_name(call) in KNOWN.binning else reader.summary(call)


class _Reader:
    def __init__(self, case: Case, learning: Learning, statement: Statement) -> None:
        self.case, self.draft, self.learning, self.statement = case, case.draft, learning, statement
        self.what = learning.what
        self.run = case.trace.execution_at(learning.site)
        self.tables = case.trace.tables_read(self.run)

    def _lesson(self, inputs: list[cst.BaseExpression], write: Callable[[Teacher], None]) -> Lesson:
        return Lesson(self.statement, self.learning.site, self.learning.rows, inputs, write)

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
        if self.what == "value_counts" and not is_commonest:
            return self.frequencies(present(method_call(call)))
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
        self._require_unshown_bound()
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
            text = statement.text(call, replacing) + self._never_zero(call, parts[0], teacher)
            text = teacher.learned(text, *self._names(parts[0], self.what))
            if not (teacher.other and self._renames_variable(teacher)) or not self._uses_twin(teacher):
                self.draft.replace(statement, call, text)

        lesson = self._lesson(parts, write)
        lesson.rows = the_only(
            self.case.trace.rows(self.tables[it.value], self.learning.site) for it in roots
        )
        return lesson

    def _require_unshown_bound(self) -> None:
        """An extreme value can differ much between all rows and some."""
        names = self.statement.targets if self.what in KNOWN.bounds else ()
        kept = [
            it.value
            for it in names
            if not isinstance(getattr(self.case.trace.writes[self.run].get(it.value), "rows", None), Rows)
        ]
        uses = (use for name in kept for use in later_uses(self.case.program, name, self.statement))
        require(
            not any("print" in it.words for it in uses), "the value is printed too, as that of all the rows"
        )

    def _never_zero(self, call: cst.Call, part: cst.BaseExpression, teacher: Teacher) -> str:
        """A rare flag may not vary among the training rows, and dividing by its spread would leave gaps."""
        statement, name, site = self.statement, name_of(nodes.root_of(part)), self.learning.site
        division = next(
            (it for it in statement.around(call) if isinstance(getattr(it, "operator", None), cst.Divide)),
            None,
        )
        divisor = division.right if isinstance(division, cst.BinaryOperation) else None
        is_divisor = any(it is divisor for it in (call, *statement.around(call)))
        is_wide = (
            self.case.is_wide(name, site)
            and not nodes.picks_one_column(part)
            and not nodes.columns_picked(part)
        )
        if not (is_wide and (is_divisor or self.what == "std")):
            return ""
        if self.case.shape(name, site) != "frame" or self.case.program.at(site).text(call).count(".values"):
            history = self.case.history.of(self.tables[present(name)], None, site.time)
            require(
                not any(map(makes_own_columns, history)), "a rare category may not occur in the training rows"
            )
        elif self.what == "std" and getattr(method_call(call), "receiver", None) is part:
            return ".replace(0, 1)"
        elif (
            divisor
            and divisor.rpar
            and self.what == "max"
            and getattr(method_call(call), "receiver", None) is part
        ):
            end = statement.span(divisor.rpar[-1])[1]
            self.draft.splice(statement, end, end, ".replace(0, 1)")
        return ""

    def _columns_around(self, root: cst.Name) -> cst.BaseExpression:
        pick = self.statement.parents[root]
        is_method = getattr(self.statement.parents.get(pick), "func", None) is pick
        is_column = nodes.is_plain_pick(pick) and self.tables.keys() & nodes.names_in(pick) == {root.value}
        return expression(pick) if is_column and not is_method else root

    def _require_all_kinds_of_rows(self, call: cst.Call) -> None:
        """Positions and labels mean other rows in another table, and a narrow test may leave it none."""
        inside = nodes.walk(call)
        tests = [node for node in inside if isinstance(node, cst.Comparison)]
        require(
            len(tests) <= 1 and all(nodes.names_in(it) <= self.tables.keys() for it in tests), _MAY_BE_EMPTY
        )
        is_category = any(nodes.text_of(it.comparisons[0].comparator) for it in tests)
        require(
            not (is_category and any(it.split_kind == "position" for it in self.case.splits)), _MAY_BE_EMPTY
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
        if is_fill and not call.args and self.what in KNOWN.numeric_centres:
            return f'{text}.select_dtypes("number")'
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
        if twin and twin.execution:
            theirs = present(nodes.assigned_to(twin.execution.site.node, name))
            is_alike = case.history.outline(theirs, twin.execution) == case.history.outline(
                present(statement.value), self.run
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
            is_for_both = len(self.case.trace.executions(self.run.site.node)) > 1
            require(
                labels or is_for_both or not teacher.other, "the training table's bins would have other names"
            )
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

    def z_scores(self, call: cst.Call) -> Lesson:
        column = the_only(it.value for it in call.args)

        def write(teacher: Teacher) -> None:
            require(
                nodes.is_plain_pick(column) and (not name_of(column) or teacher.has_same_columns),
                OTHER_COLUMNS,
            )
            require(not teacher.before, "the training rows have changed by then")
            function = imported(
                self.case.program, self.draft, self.statement, "scipy.stats.zmap", [call.func]
            )
            self.draft.replace(
                self.statement, call, f"{function}({self.statement.text(column)}, {teacher.rows(column)})"
            )

        return self._lesson([column], write)

    def frequencies(self, called: MethodCall) -> Lesson:
        """As in `df["city"].map(df["city"].value_counts())`. A new category gets 0."""
        statement, column = self.statement, called.receiver
        is_mapped = any(method_call(it, "map") for it in statement.around(called.call))
        is_share = name_of(value_given(called.call, "normalize")) == "True"
        is_compared = any(type(it) is cst.Comparison for it in statement.nodes)
        require(
            (is_share or (is_mapped and not is_compared)) and nodes.picks_one_column(column),
            "`value_counts` depends on how many rows there are",
        )
        self._require_familiar(self.case.history.columns(column, self.run) or ())

        def write(teacher: Teacher) -> None:
            counted = statement.text(called.call, {column: teacher.rows(column)})
            counts = teacher.learned(counted, *self._names(column, "counts"), always=True)
            every = f"{statement.text(column)}.dropna().unique()"
            self.draft.replace(statement, called.call, f"{counts}.reindex({every}, fill_value=0)")

        return self._lesson([column], write)

    def _require_familiar(self, keys: Sequence[str]) -> None:
        """Held-out rows have their own dates if they are the latest, and entities if they are just the last."""
        for key, split in product(keys, self.case.splits):
            is_on_time = split.split_kind == "condition" or split.train.order.kind == "oldest first"
            is_own = is_time_column(key) or (not is_on_time and (is_entity_column(key) or is_identifier(key)))
            require(
                split.split_kind == "random" or not is_own,
                "the held-out rows are likely to be in other groups",
            )

    def is_table(self, method: cst.BaseExpression) -> bool:
        """Whether the method is that of a data frame, so that it is applied to whole columns."""
        table = getattr(method, "value", None)
        is_wide = name_of(table) or (
            isinstance(getattr(table, "slice", [None])[0], cst.SubscriptElement)
            and len(self.case.history.columns(table, self.run) or ()) > 1
        )
        return (
            bool(is_wide and nodes.is_plain_pick(table))
            and self.case.shape(name_of(nodes.root_of(table)), self.run.site) == "frame"
        )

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
        statement, column, history = self.statement, called.receiver, self.case.history
        odd = "only a mean, a median or the like, by named keys, can be looked up for other rows"
        grouping = present(
            method_call(column, "groupby") or method_call(getattr(column, "value", None), "groupby"), odd
        )
        table, key = (
            expect(grouping.receiver, cst.Name, odd),
            present(value_given(grouping.call, "by", at=0), odd),
        )
        keys, values = present(history.names(key, self.run), odd), history.columns(column, self.run) or ()
        is_transform, what = (
            called.method.value == "transform",
            self._group_statistic(called, odd, fills=fills),
        )
        is_single = isinstance(column, cst.Attribute) or (
            isinstance(column, cst.Subscript) and not self._is_list(nodes.column_key(column))
        )
        require(
            len(grouping.call.args) == 1 and set(values).isdisjoint(keys) and (is_single or not is_transform),
            odd,
        )
        self._require_familiar(keys)

        def write(teacher: Teacher) -> None:
            rows: Replacements = {table: teacher.rows(table)}
            learned = (
                f"{statement.text(column, rows)}.{what}()"
                if is_transform
                else statement.text(called.call, rows)
            )
            named = [*(nodes.columns_picked(column) or [what])[:1], "by", *(nodes.texts_of(key) or ["group"])]
            wish = "_".join(map(nodes.snake_case, named))
            groups = teacher.learned(learned, wish, f"{what}_{wish}", always=True)
            spelled, typical = (
                statement.text(key),
                f"{groups}.{what if what in KNOWN.numeric_centres else 'median'}()",
            )
            if not is_transform:
                require(not teacher.other, "the held-out table may have other groups")
                looked_up = f"{groups}.reindex({statement.text(grouping.call)}.size().index)"
            elif self._is_list(key) or self.case.program.with_any(KNOWN.makes_categorical):
                listed = spelled if self._is_list(key) else f"[{spelled}]"
                looked_up = statement.text(
                    column, {grouping.call: f"{table.value}[{listed}].join({groups}, on={spelled})"}
                )
            else:
                looked_up = f"{table.value}[{spelled}].map({groups})"
            looked_up, own = (
                f"{looked_up}.fillna({typical})",
                statement.text(column, {grouping.call: table.value}),
            )
            self.draft.replace(statement, called.call, f"{own}.fillna({looked_up})" if fills else looked_up)

        lesson = self._lesson([table], write)
        lesson.columns = [key, nodes.column_key(column) if isinstance(column, cst.Subscript) else column]
        lesson.rows = self.case.trace.rows(present(self.tables.get(table.value), odd), self.learning.site)
        return lesson

    def _group_statistic(self, called: MethodCall, odd: str, *, fills: bool) -> str:
        """Each one that the call names has to give a number for each group."""
        if fills or not called.call.args:
            named = [self.what]
        else:
            given = [nodes.elements_of(it.value)[-1] if it.keyword else it.value for it in called.call.args]
            listed = [it.value for it in given[0].elements] if isinstance(given[0], cst.Dict) else given
            named = [name for node in listed for name in present(nodes.texts_of(node), odd)]
            require(called.method.value in ("agg", "aggregate") or len(given) == len(named) == 1, odd)
        require(KNOWN.group_summaries.issuperset(named), odd)
        return named[0] if len(named) == 1 else "statistics"

    def _is_list(self, key: cst.CSTNode | None) -> bool:
        return isinstance(key, cst.List) or isinstance(
            self.case.trace.reads[self.run].get(name_of(key) or ""), Seq
        )
