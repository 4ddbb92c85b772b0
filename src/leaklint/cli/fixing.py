"""What `--diff` and `--fix` do on the command line."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import click

from leaklint import api, formats
from leaklint.cli import console
from leaklint.cli.shared import deliver
from leaklint.core.errors import UsageError
from leaklint.core.findings import Problem
from leaklint.core.report import FixedFile, Fixes
from leaklint.formats.phrases import counted, problem_line
from leaklint.settings import Options


def show_diff(fixes: Fixes, output_file: str | None) -> int:
    from leaklint.formats.diff import render_diff

    deliver(render_diff(fixes.files), output_file)
    problems = (*fixes.problems, *fixes.unedited)
    for problem in problems:
        click.echo(problem_line(problem), err=True)
    _sum_up("--fix would repair", fixes.files)
    return 2 if any(problem.whole_file for problem in problems) else int(bool(fixes.files))


def fix_files(fixes: Fixes) -> tuple[Problem, ...]:
    problems = api.write_fixes(fixes)
    unwritten = {problem.path for problem in problems}
    _sum_up("fixed", (file for file in fixes.files if file.path not in unwritten))
    return problems


def fix_standard_input(
    paths: Sequence[str],
    unsaved: dict[str, bytes],
    options: Options,
    format_name: str,
    output_file: str | None,
) -> int:
    """The code goes to standard output, fixed or not, so the report goes to standard error."""
    if len(paths) > 1:
        raise UsageError("--fix takes either standard input or paths")
    fixes = api.fix_paths(paths, options, unsaved=unsaved)
    content = fixes.files[0].after if fixes.files else unsaved[paths[0]]
    report = api.lint_text(content, paths[0], options)
    report = report._replace(problems=(*report.problems, *fixes.unedited))
    click.echo(content, nl=False)
    if output_file and output_file != "-":
        deliver(formats.render(report, format_name), output_file)
    else:
        click.echo(formats.render(report, format_name), nl=False, err=True)
    return report.exit_status


def _sum_up(verb: str, files: Iterable[FixedFile]) -> None:
    counts = [file.fixed for file in files]
    console.log("note", f"{verb} {counted(sum(counts), 'finding')} in {counted(len(counts), 'file')}")
