"""Moves steps from before a split to after it, where they learn from the training side alone."""

from __future__ import annotations

import libcst as cst

from leaklint.engine.domain.sites import Site
from leaklint.engine.domain.values import Frame
from leaklint.fixes.case import Case
from leaklint.fixes.editing.draft import comments_going_along, trailing_comment
from leaklint.fixes.editing.naming import says_prepared
from leaklint.fixes.reading.chain import (
    Chain,
    counting_rows,
    follow_chain,
    keeps_to_other_columns,
    picking_other_columns,
    require_no_fixed_width,
)
from leaklint.fixes.reading.nodes import called_name, name_of, names_in, walk
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.split_statement import Pick, SplitCode, read_picks, read_split_call
from leaklint.fixes.reading.uses import changes, later_uses, mentions_of
from leaklint.fixes.refusal import expect, present, require, the_only
from leaklint.fixes.sides import SideWriter


def repair(case: Case) -> str:
    site = _split_site(case)
    at = case.program.at(site)
    split = read_split_call(case.program, at) or read_picks(
        case.program, at, lambda name: _gets_training_rows(case, name, site)
    )
    mover = _Mover(case, follow_chain(case, split.statements[0], site), split, site)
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


def _gets_training_rows(case: Case, name: str, split: Site) -> bool:
    rows = expect(case.next_value(name), Frame).content.rows
    held = (each.rows for each in case.affected if each.split_site is split)
    trained = (each.train for each in case.affected if each.split_site is split)
    return all(case.study.separation(rows, it) for it in held) and all(
        case.study.overlaps(rows, it) for it in trained
    )


class _Mover:
    def __init__(self, case: Case, chain: Chain, split: SplitCode, site: Site) -> None:
        self.case = case
        self.draft = case.draft
        self.chain = chain
        self.split = split
        self.site = site
        self.last = split.statements[-1]
        self.is_nested = self.last.parent is not case.statement.parent
        """The steps move into a block, which may run many times or never."""
        self.rows = the_only(array for array in split.arrays if array.spelling == chain.current)
        self.labels = None
        if chain.final_labels:
            self.labels = the_only(array for array in split.arrays if array.spelling == chain.final_labels)
            require(not chain.resampler or len(split.arrays) == 2)
        head = chain.steps[0].head
        # Where the expression is written twice, it must give the same rows twice.
        is_repeatable = head and all(
            called_name(it) == "drop" for it in walk(head) if isinstance(it, cst.Call)
        )
        if is_repeatable and says_prepared(chain.start) and not self.rows.picks and not chain.counted:
            chain.start = case.statement.text(head)

    def move(self) -> None:
        chain, members = self.chain, self._with_constructors()
        self._require_nothing_in_the_way(members)
        require_no_fixed_width(self.case, chain.steps, self.last)
        needed = self._still_needed()
        writer = SideWriter(self.case, chain, self.split, self.site, self.rows, self.labels)
        head = chain.steps[0].head if chain.start == chain.steps[0].source else None
        leaving = [each for each in members if not (head and each is self.case.statement)]
        lines: list[str] = []
        for statement in members:
            later = [step for step in chain.steps if step.statement.index >= statement.index]
            if later and later[0].statement is statement:
                first, *rest = writer.lines(later[0], for_all_rows=any(it.target in needed for it in later))
            else:
                first, rest = self._on_training_side(statement), []
            comments = comments_going_along(self.case.program, statement, leaving, self.split.statements[0])
            lines += [*comments, first + trailing_comment(statement), *rest]
            if statement in leaving:
                self.draft.delete(statement, len(comments))
            else:
                end = statement.end + len(trailing_comment(statement))
                self.draft.splice(statement, statement.start, end, f"{chain.start} = {statement.text(head)}")
        self._split_the_unprepared_rows()
        self.draft.insert_after(self.last, lines)

    def _still_needed(self) -> set[str]:
        """The prepared variables that code after the split reads. They are then prepared for all rows too."""
        chain, program = self.chain, self.case.program
        rebound = {name for name in chain.prepared if any(it.binds(name) for it in self.split.statements)}
        own = {*self.split.statements, *(statement for statement, _ in chain.counted)}
        uses = {name: set(later_uses(program, name, self.last)) - own for name in chain.prepared - rebound}
        # A later pass of a loop would find the rows unprepared.
        require(not uses.get(chain.start, set()).intersection(chain.members))
        needed = {
            name
            for name, statements in uses.items()
            if not all(each in chain.members or keeps_to_other_columns(chain, each) for each in statements)
        }
        if needed:
            require(not (chain.resampler or chain.narrowed_from or self.is_nested or rebound))
            require(not any(each.binds(name) for each in self.split.statements for name in self._inputs()))
        if self.is_nested:
            require(not rebound and len(chain.members) == len(chain.steps))
            require(not any("\n" in each.text() for each in chain.members))  # it would need indenting
            readers = {use for name in chain.learned for use in later_uses(program, name, self.last)}
            require(all(each in chain.members or self.last.always_precedes(each) for each in readers))
        return needed

    def _inputs(self) -> set[str]:
        head = self.chain.steps[0].head
        return names_in(head) if head else {self.chain.start}

    def _with_constructors(self) -> list[Statement]:
        """An estimator that is made on the line above its fit moves with it."""
        members = list(self.chain.members)
        for step in self.chain.steps if not self.is_nested else ():
            above = self.case.program.statements[max(step.statement.index - 1, 0)]
            is_neighbour = above.is_just_above(step.statement) and above.parent is step.statement.parent
            target, value = (above.assignment if is_neighbour else None) or (None, None)
            is_constructor = isinstance(value, cst.Call) and not above.reads & self.case.tables
            if is_constructor and name_of(target) in step.learned and above not in members:
                members.append(above)
        return sorted(members, key=lambda each: each.index)

    def _require_nothing_in_the_way(self, members: list[Statement]) -> None:
        """What the moved statements read must be the same after the split, and what they store unread."""
        program, chain = self.case.program, self.chain
        loops = [loop for loop in self.last.loops if loop not in self.case.statement.ancestors]
        end = program.last_of(loops[-1]) if loops else self.last
        passed = program.statements[members[0].index : end.index + 1]
        renamed = {chain.start}.union(*(names_in(step.labels) for step in chain.steps if step.labels))
        for member in members:
            require("leaklint:" not in trailing_comment(member))
            reads = member.reads - chain.prepared | ({chain.start} if loops else set())
            for other in (each for each in passed if each.index > member.index and each not in members):
                if other in self.split.statements and not loops:
                    require(not any(map(other.binds, reads - renamed)))
                elif not keeps_to_other_columns(chain, other):
                    require(not any(changes(other, name) for name in reads))
                else:
                    require(not any(changes(other, name) for name in reads - {chain.start}))
        between = [each for each in passed if each.index < self.last.index and each.scope is self.last.scope]
        require(not any(each.keyword in ("return", "break", "continue", "yield") for each in between))
        # A function that is called on the way may read what is not prepared yet.
        for name in chain.prepared | chain.learned:
            inner = [it for it in mentions_of(program, name, self.last) if it.scope is not self.last.scope]
            require(not inner or not any(it.words & program.defined for it in between if it.keyword != "def"))
        require(not any(each.reads & chain.learned for each in self.split.statements))
        # Slices are views, and a change in place would go through them.
        require(not (self.rows.picks and any(step.in_place for step in chain.steps)))

    def _split_the_unprepared_rows(self) -> None:
        chain = self.chain
        originals = {chain.current: chain.start}
        if chain.resampler:
            originals[present(chain.final_labels)] = present(chain.first_labels)
        picks = {pick.table: pick for array in self.split.arrays for pick in array.picks}
        for statement, name in chain.counted:
            self.draft.replace(statement, name, present(originals.get(name.value)))
        for statement in self.split.statements:
            allowed = {self.rows.given, *picks, *counting_rows(chain, statement)}
            elsewhere = picking_other_columns(chain, statement)
            for name in statement.variables:
                if name.value not in chain.prepared or name in statement.targets or name in elsewhere:
                    continue
                require(name in allowed or (chain.resampler and name.value == chain.final_labels))
                original = present(originals.get(name.value))
                indexer = self._indexer(picks[name], original) if name in picks else ""
                self.draft.replace(statement, name, original + indexer)

    def _indexer(self, pick: Pick, original: str) -> str:
        """What to add, so that positions still pick rows where the steps made an array of a data frame."""
        require(not self.chain.steps[0].head)
        require(not self.chain.resampler or isinstance(pick.key, cst.Index))
        if self.case.is_pandas(original):
            return "" if pick.by_iloc else ".iloc"
        require(not pick.by_iloc and self.case.frame(original).content.shape == "array")
        return ""

    def _on_training_side(self, statement: Statement) -> str:
        names = dict.fromkeys(self.chain.prepared, self.rows.train)
        if self.chain.resampler and self.labels:
            names[self.labels.spelling] = self.labels.train
        require(isinstance(statement.node, cst.Expr) or not statement.reads & names.keys())
        return statement.text(None, {it: names[it.value] for it in statement.variables if it.value in names})
