"""Moves steps from before a split to after it, where they learn from the training side alone."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from leaklint.domain.sites import Site
from leaklint.domain.values import Frame
from leaklint.fixes.case import Case
from leaklint.fixes.chain import Chain, follow_chain, keeps_to_other_columns, picking_other_columns
from leaklint.fixes.draft import comments_over_paragraph, trailing_comment
from leaklint.fixes.imports import imported
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.nodes import called_name, method_call, name_of, root_of, variables_in
from leaklint.fixes.program import Statement
from leaklint.fixes.refusal import NoFixError, present, require, the_only
from leaklint.fixes.split_statement import SplitArray, SplitStatement, read_split
from leaklint.fixes.steps import Step, variable_for
from leaklint.fixes.uses import changes, later_uses, mentions_of

Rewrites = dict[cst.CSTNode, str]


def repair(case: Case) -> str:
    site = _split_site(case)
    split = present(read_split(case.program, case.statement_of(site)))
    require(split.statement.parent is case.statement.parent)
    chain = follow_chain(case, split.statement, site)
    mover = _Mover(case, chain, split, site)
    mover.move()
    verb = "resample" if case.leak.code == "LK201" else "learn from"
    return f"Split first, and {verb} `{mover.rows.train}` only"


def _split_site(case: Case) -> Site:
    """The first split after the reported statement. Every model that the leak reaches must lie behind it."""
    sites = [present(each.split_site) for each in case.affected]
    first = min(sites, key=lambda site: site.time)
    require(first.time > case.leak.site.time and first.context.calls == case.leak.site.context.calls)
    for evaluation, site in zip(case.affected, sites, strict=True):
        # Inner folds of the training side are no leak for these rules, once untouched rows are scored.
        is_inner = any(getattr(step, "site", None) is first for step in evaluation.train.steps)
        require(site.node is first.node or (is_inner and case.leak.code in ("LK101", "LK103")))
    return first


class _Mover:
    def __init__(self, case: Case, chain: Chain, split: SplitStatement, site: Site) -> None:
        self.case = case
        self.draft = case.draft
        self.chain = chain
        self.split = split
        self.site = site
        self.rows = the_only(array for array in split.arrays if name_of(array.given) == chain.current)
        self.resampler = next((step for step in chain.steps if step.new_labels), None)
        self.labels = self._find_labels()
        self.needed = self._still_needed()

    def move(self) -> None:
        members = self._with_constructors()
        self._require_nothing_in_the_way(members)
        lines: list[str] = []
        leaving = [
            each for each in members if each is not self.case.statement or not self.chain.steps[0].head
        ]
        for statement in members:
            step = next((step for step in self.chain.steps if step.statement is statement), None)
            comments = comments_over_paragraph(self.case.program, statement, leaving, self.split.statement)
            first, *rest = self._rewritten(step) if step else [self._on_training_side(statement)]
            lines += [*comments, first + trailing_comment(statement), *rest]
            if step and step.head:
                self.draft.splice(
                    statement,
                    statement.start,
                    statement.end + len(trailing_comment(statement)),
                    f"{step.source} = {statement.text(step.head)}",
                )
            else:
                self.draft.delete(statement, len(comments))
        self._split_the_unprepared_rows()
        self.draft.insert_after(self.split.statement, lines)

    def _find_labels(self) -> SplitArray | None:
        """The array of the split that holds the labels which the steps learn from."""
        taught = [step for step in self.chain.steps if step.labels]
        if not taught:
            return None
        require(sum(step.new_labels is not None for step in taught) <= 1)
        spelling = taught[0].statement.text(taught[0].labels)
        for step in taught:
            require(step.statement.text(step.labels) == spelling)
            spelling = name_of(step.new_labels) or spelling
        arrays = self.split.arrays
        require(not self.resampler or len(arrays) == 2)
        return the_only(array for array in arrays if self.split.statement.text(array.given) == spelling)

    def _still_needed(self) -> set[str]:
        """The prepared variables that code after the split reads. They are then prepared for all rows too."""
        chain, statement = self.chain, self.split.statement
        needed = set()
        for name in chain.prepared:
            uses = [] if statement.binds(name) else later_uses(self.case.program, name, statement)
            if any(not keeps_to_other_columns(chain, each) for each in uses if each not in chain.members):
                needed.add(name)
        if needed:
            require(not self.resampler and not chain.narrowed_from)
            require(not any(map(statement.binds, {chain.start, *chain.prepared})))
        # A later pass of a loop would find the rows unprepared.
        require(not (statement.loops and chain.start in chain.prepared and self._is_carried_round()))
        return needed

    def _is_carried_round(self) -> bool:
        uses = later_uses(self.case.program, self.chain.start, self.split.statement)
        return any(each in self.chain.members for each in uses)

    def _with_constructors(self) -> list[Statement]:
        """An estimator that is made on the line above its fit moves with it."""
        members = list(self.chain.members)
        for step in self.chain.steps:
            above = self.case.program.statements[max(step.statement.index - 1, 0)]
            is_neighbour = above.cell is step.statement.cell and above.parent is step.statement.parent
            target, value = (above.assignment if is_neighbour else None) or (None, None)
            is_constructor = isinstance(value, cst.Call) and not above.reads & self.case.tables
            if is_constructor and name_of(target) in step.learned and above not in members:
                members.append(above)
        return sorted(members, key=lambda each: each.index)

    def _require_nothing_in_the_way(self, members: list[Statement]) -> None:
        """What the moved statements read must be the same after the split, and what they store unread."""
        program, split, chain = self.case.program, self.split.statement, self.chain
        between = program.between(members[0], split)
        renamed = {chain.start, *chain.prepared}
        labels = {name.value for step in chain.steps if step.labels for name in variables_in(step.labels)}
        for member in members:
            require("leaklint:" not in trailing_comment(member))
            stays = [each for each in between if each.index > member.index and each not in members]
            for name in member.reads - chain.prepared:
                require(not any(changes(each, name) and not self._is_apart(each, name) for each in stays))
                require(not split.binds(name) or name in renamed | labels)
        for statement in between:
            require(
                statement.keyword not in ("return", "break", "continue", "yield")
                or statement.scope is not split.scope
            )
        # A function that is called on the way may read what is not prepared yet.
        for name in chain.prepared | chain.learned:
            inner = [each for each in mentions_of(program, name, split) if each.scope is not split.scope]
            require(not inner or not any(each.words & program.defined for each in between))
        require(not split.reads & chain.learned)

    def _is_apart(self, statement: Statement, name: str) -> bool:
        return name == self.chain.start and keeps_to_other_columns(self.chain, statement)

    def _split_the_unprepared_rows(self) -> None:
        statement = self.split.statement
        originals = {self.chain.current: self.chain.start}
        if self.resampler:
            first = next(step for step in self.chain.steps if step.labels)
            originals[present(name_of(self.resampler.new_labels))] = first.statement.text(first.labels)
        elsewhere = picking_other_columns(self.chain, statement)
        for name in variables_in(self.split.call):
            if name.value in originals and (name is self.rows.given or name.value != self.chain.current):
                self.draft.replace(statement, name, originals[name.value])
            else:
                require(name.value not in self.chain.prepared or name in elsewhere)

    def _on_training_side(self, statement: Statement) -> str:
        names = dict.fromkeys(self.chain.prepared | {self.chain.start}, self.rows.train)
        if self.resampler and self.labels:
            names[present(name_of(self.resampler.new_labels))] = self.labels.train
        looks = isinstance(statement.node, cst.Expr)
        require(looks or not statement.reads & names.keys())
        return statement.text(None, {it: names[it.value] for it in statement.variables if it.value in names})

    def _rewritten(self, step: Step) -> Iterator[str]:
        """The step for the training side, the held-out side, and all rows where later code reads those."""
        statement, train = step.statement, self.rows.train
        # Other names in the step, such as `X.columns`, must not be ones that no longer get their value.
        others = {name.value for name in statement.variables if not self._is_renamed(step, name)}
        require(not others & self.chain.prepared)
        learning: Rewrites = {each.table: train for each in step.statistics}
        if step.labels and self.labels:
            learning[step.labels] = self.labels.train
            learning.update({step.new_labels: self.labels.train} if step.new_labels else {})
        on_train = learning | dict.fromkeys(step.data, train)
        if not step.target or step.new_labels:
            yield statement.text(None, on_train)
            return
        fitting: Rewrites = {}
        applying: Rewrites = {}
        yield from self._keep_what_is_learned(step, on_train, fitting, applying)
        yield self._for_side(step, on_train | fitting, train)
        yield self._for_side(
            step, learning | dict.fromkeys(step.data, self.rows.held) | applying, self.rows.held
        )
        later = self.chain.steps[self.chain.steps.index(step) :]
        if any(each.target in self.needed for each in later):
            yield self._for_side(
                step, learning | applying | ({step.head: step.source} if step.head else {}), None
            )

    def _is_renamed(self, step: Step, name: cst.Name) -> bool:
        wholes = [node for node in (step.head, step.labels, step.new_labels) if node]
        parts = [inner for node in wholes for inner in variables_in(node)]
        return name in (*step.data, *parts, *(each.table for each in step.statistics))

    def _keep_what_is_learned(
        self, step: Step, on_train: Rewrites, fitting: Rewrites, applying: Rewrites
    ) -> Iterator[str]:
        """Give names to the estimator and the statistics where both sides need them, and use those."""
        statement = step.statement
        if step.function:
            kind = KNOWN.class_of_function[called_name(step.function)]
            callee = step.function.func
            made = (
                statement.text(callee, {callee.attr: kind})
                if isinstance(callee, cst.Attribute)
                else imported(
                    self.case.program,
                    self.draft,
                    statement,
                    f"sklearn.preprocessing.{kind}",
                    instead_of=callee,
                )
            )
            require(self.case.frame(step.source).content.shape != "series")
            name = self.draft.fresh_name(*variable_for(kind))
            yield f"{name} = {made}()"
            fitting[callee], applying[callee] = f"{name}.fit_transform", f"{name}.transform"
        if fit := step.fit:
            is_chained = fit.method.value == "fit"
            name = name_of(fit.receiver) or ""
            if isinstance(fit.receiver, cst.Call):
                name = self.draft.fresh_name(*variable_for(present(called_name(fit.receiver))))
                made_by = fit.call if is_chained else fit.receiver
                yield f"{name} = {statement.text(made_by, on_train)}"
                fitting[made_by] = name
            applying[fit.call if is_chained else fit.call.func] = name if is_chained else f"{name}.transform"
        # Filling gaps with a mean, a median or a mode leaves that statistic as it was.
        if not (method_call(statement.value, "fillna") and all(each.is_centre for each in step.statistics)):
            names: dict[str, str] = {}
            for statistic in step.statistics:
                value = statement.text(statistic.call, on_train)
                if value not in names:
                    names[value] = self.draft.fresh_name(*statistic.variable_names(self.rows.train))
                    yield f"{names[value]} = {value}"
                fitting[statistic.call] = applying[statistic.call] = names[value]

    def _for_side(self, step: Step, rewrites: Rewrites, side: str | None) -> str:
        statement, fit = step.statement, step.fit
        if fit and step.labels and rewrites.get(fit.call.func):  # `transform` takes no labels
            data = statement.text(fit.call.args[0].value, rewrites)
            rewrites = rewrites | {fit.call: f"{rewrites[fit.call.func]}({data})"}
        if step.unindexed and side:
            # The side's rows keep their index, so that they stay aligned with its labels.
            last = step.unindexed.args[-1].value
            require(not last.rpar)
            index = f"index={self._indexed_like(step, side)}.index"
            rewrites = rewrites | {last: f"{statement.text(last, rewrites)}, {index}"}
        return statement.text(None, rewrites)

    def _indexed_like(self, step: Step, side: str) -> str:
        """A pandas object with this side's rows."""
        require(not self.resampler)
        is_first = all(
            each.in_place or not each.target for each in self.chain.steps[: self.chain.steps.index(step)]
        )
        for array in (self.rows, *self.split.arrays):
            own = array is self.rows
            root = (
                self.chain.start
                if own and not step.head
                else name_of(root_of(step.head if own else array.given))
            )
            value = self.case.value(root, self.case.leak.site if own else self.site)
            is_plain = own or isinstance(array.given, cst.Name)
            if isinstance(value, Frame) and value.content.shape in ("frame", "series") and is_plain:
                if not own or (is_first and not step.head):
                    return array.train if side == self.rows.train else array.held
        raise NoFixError
