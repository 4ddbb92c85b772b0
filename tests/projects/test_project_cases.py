"""Whole projects, in which `# expect: LK101` marks the line of each finding."""

import re

import pytest
from samples import FIXTURES, REPOSITORY

MARK = re.compile(r"# expect: (\w+)")


@pytest.mark.parametrize("case", sorted((FIXTURES / "projects").iterdir()), ids=lambda path: path.stem)
def test_case(project, case):
    paths = filter(lambda path: path.is_file(), case.rglob("*")) if case.is_dir() else [case]
    files = {
        path.relative_to(case if case.is_dir() else case.parent).as_posix(): path.read_text(encoding="utf-8")
        for path in paths
    }
    project.write({**files, "leaklint.toml": ""})
    expected = [
        (name, number, mark[1])
        for name, text in sorted(files.items())
        for number, line in enumerate(text.splitlines(), 1)
        if (mark := MARK.search(line))
    ]

    def findings(*paths):
        return [(it["path"], it["line"], it["code"]) for it in project.report(*paths)["findings"]]

    assert findings() == expected
    for name in (name for name in files if name.endswith((".py", ".qmd"))):
        own = [finding for finding in expected if finding[0] == name]
        assert set(own) <= set(findings(name)) <= set(expected)


def test_the_docs_show_the_examples_report(project, monkeypatch):
    monkeypatch.chdir(REPOSITORY / "examples" / "staged")
    output = project.run("--no-cache", "--isolated").stdout
    assert "LK102" in output
    assert output.strip() in (REPOSITORY / "docs" / "projects.md").read_text(encoding="utf-8")
