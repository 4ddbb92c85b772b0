"""Writes a step again for each side of a split."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from leaklint.engine.domain.sites import Site
from leaklint.fixes.case import Case
from leaklint.fixes.editing.naming import class_for_function, name_estimator
from leaklint.fixes.reading.chain import Chain
from leaklint.fixes.reading.nodes import called_name, method_call, name_of, variables_in, walk
from leaklint.fixes.reading.split_statement import SplitArray, SplitCode
from leaklint.fixes.reading.statistics import StatisticVariables
from leaklint.fixes.reading.steps import Step
from leaklint.fixes.refusal import present, require

Rewrites = dict[cst.CSTNode, str]


class SideWriter:
    def __init__(
        self,
        case: Case,
        chain: Chain,
        split: SplitCode,
        site: Site,
        rows: SplitArray,
        labels: SplitArray | None,
    ) -> None:
        self.case = case
        self.chain = chain
        self.split = split
        self.site = site
        self.rows = rows
        self.labels = labels

    def lines(self, step: Step, *, for_all_rows: bool) -> Iterator[str]:
        """The step for the training side, for the held-out side, and perhaps for all rows."""
        statement, train, held = step.statement, self.rows.train, self.rows.held
        # Other names in the step, such as `X.columns`, must not be ones that no longer get their value.
        others = {name.value for name in statement.variables if not _is_renamed(step, name)}
        require(not others & self.chain.prepared)
        learning: Rewrites = {each.table: train for each in step.statistics}
        if self.labels:
            learning.update((node, self.labels.train) for node in (step.labels, step.new_labels) if node)
        on_train = learning | dict.fromkeys(step.data, train)
        if not step.target or step.new_labels:
            yield statement.text(None, on_train)
            return
        fitting: Rewrites = {}
        applying: Rewrites = {}
        yield from self._name_the_estimator(step, on_train, fitting, applying)
        yield from self._name_the_statistics(step, on_train, fitting, applying)
        yield self._line(step, on_train | fitting, train)
        yield self._line(step, learning | dict.fromkeys(step.data, held) | applying, held)
        if for_all_rows:
            is_stored = step.head and self.chain.start == step.source
            yield self._line(
                step, learning | applying | ({present(step.head): step.source} if is_stored else {})
            )

    def _name_the_estimator(
        self, step: Step, on_train: Rewrites, fitting: Rewrites, applying: Rewrites
    ) -> Iterator[str]:
        statement = step.statement
        if step.function:
            require(not step.head and self.case.frame(self.chain.start).content.shape != "series")
            made, name = class_for_function(self.case, statement, step.function)
            yield f"{name} = {made}()"
            fitting[step.function.func] = f"{name}.fit_transform"
            applying[step.function.func] = f"{name}.transform"
        if fit := step.fit:
            is_chained = fit.method.value == "fit"
            name = name_of(fit.receiver) or ""
            if isinstance(fit.receiver, cst.Call):
                name = name_estimator(self.case, present(called_name(fit.receiver)), statement)
                made_by = fit.call if is_chained else fit.receiver
                yield f"{name} = {statement.text(made_by, on_train)}"
                fitting[made_by] = name
            applying[fit.call if is_chained else fit.call.func] = name if is_chained else f"{name}.transform"

    def _name_the_statistics(
        self, step: Step, on_train: Rewrites, fitting: Rewrites, applying: Rewrites
    ) -> Iterator[str]:
        # Filling gaps with a mean, a median or a mode leaves that statistic as it was.
        filled = method_call(step.statement.value, "fillna")
        is_plain_fill = filled and not any(isinstance(it, cst.Call) for it in walk(filled.receiver))
        if is_plain_fill and len(step.statistics) == 1 and _is_whole_argument(step):
            return
        variables = StatisticVariables(self.case.draft, self.rows.train)
        for statistic in sorted(step.statistics, key=lambda each: step.statement.span(each.call)):
            name = variables.name(statistic, step.statement.text(statistic.call, on_train))
            fitting[statistic.call] = applying[statistic.call] = name
        yield from variables.assignments

    def _line(self, step: Step, rewrites: Rewrites, side: str | None = None) -> str:
        statement, fit = step.statement, step.fit
        if fit and step.labels and fit.call.func in rewrites:  # `transform` takes no labels
            data = statement.text(fit.call.args[0].value, rewrites)
            rewrites = rewrites | {fit.call: f"{rewrites[fit.call.func]}({data})"}
        if step.unindexed and side:
            # The side's rows keep their index, so that they stay aligned with its labels.
            last = step.unindexed.args[-1].value
            require(not last.rpar)
            indexed = self._indexed_array(step)
            index = f"index={indexed.train if side == self.rows.train else indexed.held}.index"
            rewrites = rewrites | {last: f"{statement.text(last, rewrites)}, {index}"}
        return statement.text(None, rewrites)

    def _indexed_array(self, step: Step) -> SplitArray:
        """An array of the split whose sides are pandas objects when the step runs."""
        earlier = self.chain.steps[: self.chain.steps.index(step)]
        require(not any(each.new_labels for each in earlier))
        is_untouched = not self.chain.steps[0].head and all(it.in_place or not it.target for it in earlier)
        if is_untouched and self.case.is_pandas(self.chain.start):
            return self.rows
        others = (array for array in self.split.arrays if array is not self.rows)
        return present(next((it for it in others if self.case.is_pandas(name_of(it.given), self.site)), None))


def _is_whole_argument(step: Step) -> bool:
    """Whether gaps get the statistic itself, as in `fillna(X.mean())` or `fillna(X["a"].mode()[0])`."""
    [statistic] = step.statistics
    nodes = walk(present(step.statement.value))
    return statistic.is_centre and not any(isinstance(node, cst.BinaryOperation) for node in nodes)


def _is_renamed(step: Step, name: cst.Name) -> bool:
    wholes = [node for node in (step.head, step.labels, step.new_labels) if node]
    parts = [inner for node in wholes for inner in variables_in(node)]
    return name in (*step.data, *parts, *(each.table for each in step.statistics))
