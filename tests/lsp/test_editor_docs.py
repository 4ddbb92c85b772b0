"""The VS Code task of the docs, against real output."""

import json
import re

from samples import LEAKY_NOTEBOOK, REPOSITORY, SEVERE


def test_the_vs_code_task_matches_the_findings(project):
    page = (REPOSITORY / "docs" / "editors.md").read_text(encoding="utf-8")
    (task,) = json.loads(re.search(r"### VS Code.*?```json(.*?)```", page, re.DOTALL)[1])["tasks"]
    pattern = task["problemMatcher"]["pattern"]
    project.write({"my work/train.py": SEVERE, "study.ipynb": LEAKY_NOTEBOOK})
    matches = re.finditer(pattern["regexp"], project.run(*task["args"]).stdout, re.MULTILINE)
    fields = ("line", "column", "code", "severity", "message")
    assert [[match[pattern[name]] for name in ("file", *fields)] for match in matches] == [
        [str(finding[name]) for name in ("path", *fields)] for finding in project.report()["findings"]
    ]
    assert len(project.report()["findings"]) == 2
