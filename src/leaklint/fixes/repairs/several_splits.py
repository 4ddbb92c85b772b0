"""Repeats one fit for each split and each cross-validation that the prepared rows go to."""

from __future__ import annotations

from leaklint.engine.domain.sites import Site
from leaklint.fixes.case import Case
from leaklint.fixes.editing.draft import trailing_comment
from leaklint.fixes.knowledge import KNOWN
from leaklint.fixes.reading.chain import Chain, follow_chain, require_no_fixed_width
from leaklint.fixes.reading.nodes import called_name, name_of
from leaklint.fixes.reading.program import Statement
from leaklint.fixes.reading.split_statement import read_split_call
from leaklint.fixes.reading.uses import later_uses
from leaklint.fixes.refusal import present, require, the_only
from leaklint.fixes.repairs.pipeline import PipelineBuilder
from leaklint.fixes.sides import SideWriter


def repair(case: Case) -> str:
    require(not case.learning.is_hand_written and not case.statement.loops)
    program, statement = case.program, case.statement
    sites = sorted({present(each.split_site) for each in case.affected}, key=lambda site: site.time)
    require(all(site.context.calls == case.leak.site.context.calls for site in sites))
    takers = (*KNOWN.split_functions, *KNOWN.takes_pipeline)
    require(all(not program.at(site).words.isdisjoint(takers) for site in sites))  # before any parsing
    chain = follow_chain(case, program.at(sites[0]), sites[0])
    step = the_only(chain.steps)
    require(chain.members == [statement] and not step.head and "\n" not in statement.text())
    tool = present(name_of(present(step.fit).receiver))
    require(not later_uses(program, tool, statement) and not trailing_comment(statement))
    uses = later_uses(program, chain.current, statement)
    require(len(uses) > 1 and all(program.at(site) in uses for site in sites))

    builder = PipelineBuilder(case, chain, sites[0])
    for use in uses:
        require(statement.always_precedes(use) and use.scope is statement.scope)
        require(sum(name.value == chain.current for name in use.variables) == 1)
        call = the_only(call for call in use.calls if called_name(call) in takers)
        if called_name(call) in KNOWN.takes_pipeline:
            builder.hand_pipeline_to(use, call)
        else:
            require(use.value is call)
            builder.require_unchanged_until(use)
            _fit_after(case, chain, use, sites[0])
    case.draft.delete(statement)
    return f"Fit `{tool}` on the training side of each split"


def _fit_after(case: Case, chain: Chain, statement: Statement, site: Site) -> None:
    split, step = present(read_split_call(case.program, statement)), chain.steps[0]
    require(not any(map(statement.binds, step.statement.reads)))
    require_no_fixed_width(case, chain.steps, statement)
    rows = the_only(array for array in split.arrays if array.spelling == chain.current)
    labels = the_only(it for it in split.arrays if it.spelling == chain.final_labels) if step.labels else None
    case.draft.replace(statement, rows.given, chain.start)
    writer = SideWriter(case, chain, split, site, rows, labels)
    case.draft.insert_after(statement, writer.lines(step, for_all_rows=False))
