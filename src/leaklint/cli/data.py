"""The `leaklint-data` command."""

from __future__ import annotations

import os
from typing import Any

import click

from leaklint import api, formats
from leaklint.cli import console
from leaklint.cli.shared import CONTEXT, check_output_file, deliver, exit_after, shared_options
from leaklint.core.errors import UsageError
from leaklint.core.files import relative
from leaklint.settings import Options


@click.command("leaklint-data", context_settings=CONTEXT)
@click.argument("train")
@click.argument("test", required=False)
@click.option("--target", metavar="COLUMN", help="The column that is predicted.")
@click.option("--group", metavar="COLUMN", help="The column that names each row's entity.")
@click.option("--time", metavar="COLUMN", help="The column that orders the rows in time.")
@click.option("--time-format", metavar="FORMAT", help="How the times are written, such as %d/%m/%Y.")
@click.option("--encoding", metavar="NAME", help="The encoding of text files (default: UTF-8).")
@click.option("--sheet", metavar="NAME", help="The sheet of Excel files (default: the first).")
@shared_options
def main(**arguments: Any) -> None:
    """Find data leakage in a training table and a test table, or in one table that is yet to be split.

    Tables are CSV or TSV (also compressed), JSON Lines, Parquet or Excel files. The exit status is 0 for
    a clean run, 1 for findings, and 2 for a wrong option or a file that could not be read.
    """
    exit_after(lambda: _audit(**arguments))


def _audit(train: str, test: str | None, format_name: str, output_file: str | None, **choices: Any) -> int:
    check_output_file(output_file)
    if output_file and any(_is_same_file(output_file, table) for table in (train, test) if table):
        raise UsageError(f"{output_file}: --output-file names a table, which it would destroy")
    options = Options(**{name: choices.pop(name) for name in Options._fields if name in choices})
    report = api.audit_tables(train, test, options, **choices)
    deliver(formats.render(report, format_name), output_file)
    if format_name == "gitlab":  # its report has no place for anything but faults
        for note in report.notes:
            console.log("note", f"{relative(note.path)}: {note.message}")
    return report.exit_status


def _is_same_file(one: str, other: str) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)
