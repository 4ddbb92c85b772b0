"""The `leaklint` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from leaklint import api, console, formats
from leaklint.codes import RULES, codes_of
from leaklint.errors import UsageError
from leaklint.files import is_code, relative
from leaklint.formats import statistics
from leaklint.formats.phrases import counted, joined, problem_lines
from leaklint.report import Report
from leaklint.rule_pages import rule_page
from leaklint.settings import FAIL_ON, Options
from leaklint.version import __version__

Command = Callable[..., None]

_INTERRUPTED = 130
_STALE_ENTRIES_LISTED = 10


def _list_option(name: str, metavar: str, description: str) -> Callable[[Command], Command]:
    """An option that takes a comma-separated list, and can be repeated."""

    def split(_context: click.Context, option: click.Parameter, values: Sequence[str]) -> list[str] | None:
        if not values:
            return Options._field_defaults[str(option.name)]  # type: ignore[no-any-return]
        return [item.strip() for value in values for item in value.split(",") if item.strip()]

    return click.option(name, multiple=True, metavar=metavar, callback=split, help=description)


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--format",
    "--output-format",
    "format_name",
    type=click.Choice(formats.FORMATS),
    default="full",
    help="The form of the report (default: full).",
)
@click.option("--output-file", "-o", metavar="FILE", help="Write the report there.")
@click.option("--statistics", "count_only", is_flag=True, help="Count findings by rule.")
@_list_option("--select", "RULES", "Use only these rules: codes, prefixes (LK1), names or ALL.")
@_list_option("--extend-select", "RULES", "Use these rules too.")
@_list_option("--ignore", "RULES", "Turn these rules off.")
@click.option(
    "--fail-on", type=click.Choice(FAIL_ON), help="The lowest severity that fails (default: warning)."
)
@_list_option("--exclude", "PATTERNS", "Skip these, in place of the settings' `exclude`.")
@_list_option("--extend-exclude", "PATTERNS", "Skip these too.")
@click.option("--force-exclude", is_flag=True, help="Apply the exclusions to named files too.")
@click.option("--stdin-filename", metavar="NAME", help="Lint standard input as if it were this file.")
@click.option("--config", metavar="FILE", help="Use this settings file.")
@click.option("--isolated", is_flag=True, help="Use no settings file.")
@click.option("--baseline", metavar="FILE", help="Report only the findings that are not in this file.")
@click.option("--write-baseline", metavar="FILE", help="Record today's findings in this file.")
@click.option("--explain", metavar="RULE", help="Show a rule's page.")
@click.option("--list-rules", is_flag=True, help="List all rules.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@click.option("--cache-dir", metavar="FOLDER", envvar="LEAKLINT_CACHE_DIR", help="Keep the cache there.")
@click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Use at most N worker processes.")
@click.version_option(__version__, "--version", "-V", message="leaklint %(version)s")
def main(explain: str | None, list_rules: bool, **arguments: Any) -> None:
    """Find data leakage in Python scripts and Jupyter notebooks, without running them.

    PATH is a file, a folder (default: .) or - for standard input. The exit status is 0 for a clean run,
    1 for findings, and 2 for a wrong option or a file that could not be analysed.
    """
    status = 0
    try:
        if explain is not None:
            console.print_output("\n".join(map(rule_page, sorted(codes_of(explain)))))
        elif list_rules:
            console.print_output(_rule_table())
        else:
            status = _lint(**arguments)
    except (UsageError, OSError) as error:
        console.log("error", str(error))
        status = 2
    except KeyboardInterrupt:
        status = _INTERRUPTED
    sys.exit(status)


def _lint(
    paths: Sequence[str],
    format_name: str,
    output_file: str | None,
    count_only: bool,
    stdin_filename: str | None,
    write_baseline: str | None,
    no_cache: bool,
    jobs: int | None,
    **choices: Any,
) -> int:
    if count_only and format_name not in statistics.FORMATS:
        raise UsageError(f"--statistics works with the formats {', '.join(statistics.FORMATS)}")
    if output_file and is_code(output_file):
        raise UsageError(f"{output_file}: --output-file names a script or a notebook, which it would destroy")
    options = Options(**choices, cache=not no_cache, jobs=jobs or _cores(), use_baseline=not write_baseline)
    report = _run(paths, stdin_filename, options)
    if not report.files and not report.problems and not options.force_exclude:
        console.log("warning", "no scripts or notebooks were found")
    if write_baseline:
        entries = api.write_baseline(report, write_baseline)
        console.print_output(joined(problem_lines(report)))
        console.log("note", f"{write_baseline} now records {counted(entries, 'leak')}")
        return report._replace(findings=()).exit_status
    text = statistics.render(report, format_name) if count_only else formats.render(report, format_name)
    if output_file and output_file != "-":
        console.save_output(text, output_file)
    else:
        console.print_output(text)
    _mention_stale(report)
    return report.exit_status


def _run(paths: Sequence[str], stdin_filename: str | None, options: Options) -> Report:
    unsaved = {}
    if stdin_filename and paths and "-" not in paths:
        raise UsageError("--stdin-filename goes with the path -")
    if stdin_filename or "-" in paths:
        if sys.stdin is None:
            raise UsageError("standard input is closed")
        name = stdin_filename or api.UNNAMED
        unsaved[name] = sys.stdin.buffer.read()
        paths = [name, *(path for path in paths if path != "-")]
    progress = console.ProgressBar()
    try:
        return api.lint_paths(paths or [os.curdir], options, unsaved=unsaved, progress=progress)
    finally:
        progress.clear()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _mention_stale(report: Report) -> None:
    for entry in report.stale[:_STALE_ENTRIES_LISTED]:
        console.log("note", f"stale baseline entry: {entry.code} in {relative(entry.path)}: {entry.source}")
    if report.stale:
        console.log(
            "note",
            f"the baseline lists {counted(len(report.stale), 'leak')} too many; --write-baseline prunes it",
        )


def _rule_table() -> str:
    width = max(len(rule.name) for rule in RULES.values())
    return joined(
        [
            f"{rule.code}  {rule.name:<{width}}  {rule.severity:<7}  {rule.summary}"
            + ("" if rule.on_by_default else " (off by default)")
            for rule in RULES.values()
        ]
    )
