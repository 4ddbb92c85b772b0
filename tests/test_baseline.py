import json
import shutil
import sys

import pytest
from samples import (
    CALLER,
    CLEAN,
    EVALUATE,
    FIXTURES,
    HELPER,
    IMPORTS,
    LEAKY,
    LEAKY_NOTEBOOK,
    LOAD,
    SCALE,
    SEVERE,
    notebook,
    places,
    program,
)


def record(project, *arguments):
    assert project.run("--write-baseline", "known.json", *arguments).exit_code == 0
    return [(entry["path"], entry["code"]) for entry in json.loads(project.read("known.json"))["leaks"]]


def news(project, *arguments):
    return places(project.report("--baseline", "known.json", *arguments))


def fingerprints(project):
    return [finding["fingerprint"] for finding in project.report()["findings"]]


def test_known_leaks_pass_and_new_ones_fail(project):
    project.write({"b.py": LEAKY, "a.py": SEVERE})
    assert record(project) == [("a.py", "LK102"), ("b.py", "LK101")]
    result = project.run("--baseline", "known.json")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "2 in the baseline" in result.stdout
    project.write({"c.py": LEAKY})
    assert news(project) == ["c.py:7 LK101"]


def test_it_survives_moved_lines_moved_cells_and_respelling(project):
    step = "X = StandardScaler(with_mean=u'y').fit_transform((X*1.)+.5E0)\n"
    project.write({"a.py": program(step), "b.ipynb": LEAKY_NOTEBOOK})
    record(project)
    before = fingerprints(project)
    step = 'X = StandardScaler(with_mean="y").fit_transform(  # why\n    X * 1.0 + 0.5e0,\n)\n'
    project.write(
        {
            "a.py": "\n\n" + program(step),
            "b.ipynb": notebook(IMPORTS, "a = 1", "b = 2", LOAD + SCALE, EVALUATE),
        }
    )
    assert news(project) == []
    assert fingerprints(project) == before


def test_every_case_survives_the_formatter(project):
    shutil.copytree(FIXTURES / "cases", "cases")
    assert len(record(project)) > 100
    before = fingerprints(project)
    assert len(set(before)) == len(before)
    style = ["--line-length=30", "--config=format.quote-style='single'", "--config=format.indent-style='tab'"]
    project.tool(sys.executable, "-m", "ruff", "format", "--isolated", *style, "cases")
    assert news(project) == []
    assert fingerprints(project) == before


def test_a_second_copy_is_new(project):
    project.write({"a.py": LEAKY})
    record(project)
    project.write({"a.py": LEAKY + LOAD + SCALE + EVALUATE})
    assert news(project) == ["a.py:13 LK101"]
    assert len(set(fingerprints(project))) == 2


def test_a_new_caller_of_a_known_helper_is_new(project):
    project.write({"helper.py": HELPER, "old.py": CALLER})
    record(project)
    project.write({"new.py": CALLER})
    (finding,) = project.report("--baseline", "known.json")["findings"]
    assert {step["path"] for step in finding["trace"]} - {"helper.py"} == {"new.py"}
    assert news(project, "old.py") == []


def test_stale_entries_are_mentioned_and_pruned(project):
    project.write({"fixed.py": LEAKY, "gone.py": LEAKY, "kept.py": LEAKY})
    record(project)
    project.write({"fixed.py": CLEAN})
    (project.root / "gone.py").unlink()
    result = project.run("--baseline", "known.json")
    assert result.exit_code == 0
    assert "LK101 in fixed.py" in result.stderr
    assert "LK101 in gone.py" in result.stderr
    assert record(project) == [("kept.py", "LK101")]


def test_a_partial_run_says_nothing_of_the_rest(project):
    project.write({"a.py": LEAKY, "b.py": SEVERE})
    everything = record(project)
    for arguments in (["a.py"], ["--select", "LK101"]):
        assert project.run("--baseline", "known.json", *arguments).stderr == ""
        assert record(project, *arguments) == everything
    written = project.read("known.json")
    project.write({"b.py": "def broken(:\n"})
    assert project.run("--write-baseline", "known.json").exit_code == 2
    assert project.read("known.json") == written


def test_the_settings_baseline_works_from_any_folder(project, monkeypatch):
    project.write({"sub/a.py": LEAKY, "leaklint.toml": 'baseline = "known.json"'})
    assert "create it with --write-baseline" in project.run().stderr
    record(project)
    project.write({"known.json": "\ufeff" + project.read("known.json").replace("\n", "\r\n")})
    monkeypatch.chdir("sub")
    assert project.report()["summary"]["baselined"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("import os", "not valid JSON"),
        ("[]", "not a baseline"),
        ('{"version": 1, "leaks": [{"path": 3}]}', "not a baseline"),
        ('{"version": 2}', "has version 2"),
    ],
)
@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_another_file_is_neither_used_nor_overwritten(project, option, content, message):
    project.write({"a.py": LEAKY, "known.json": content})
    result = project.run(option, "known.json")
    assert result.exit_code == 2
    assert result.stderr.startswith("error: known.json: ")
    assert message in result.stderr
    assert project.read("known.json") == content
