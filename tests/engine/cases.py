"""The annotated cases. `# expect: LK101` marks a line that a finding must cover, and any other is false."""

import json
import re
from pathlib import Path

from leaklint import Options, lint_paths

FOLDER = Path(__file__).parents[2] / "fixtures" / "cases"
CASES = sorted(path for path in FOLDER.iterdir() if path.suffix == ".py" or path.is_dir())
SCRIPTS = [path for path in CASES if path.is_file()]
_MARK = re.compile(r"\s*# expect: (.*)$", re.MULTILINE)


def without_marks(path):
    return _MARK.sub("", path.read_text(encoding="utf-8"))


def expectations(path):
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    marks = ((number, _MARK.search(line)) for number, line in lines)
    return [(number, code.strip()) for number, mark in marks if mark for code in mark[1].split(",")]


def notebook(cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells], "nbformat": 4})


def report_on(files, folder="/nowhere/project", **options):
    """The report on a project that exists only in memory."""
    unsaved = {f"{folder}/{name}": text for name, text in files.items()}
    report = lint_paths(list(unsaved), Options(isolated=True, **options), unsaved=unsaved)
    assert not report.problems
    return report


def lint(files, folder="/nowhere/project", **options):
    return report_on(files, folder, **options).findings
