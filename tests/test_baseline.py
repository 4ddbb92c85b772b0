import json
import shutil
import sys
import textwrap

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
    some_cases,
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


def test_leaks_of_many_kinds_survive_the_formatter(project):
    some_cases(project)
    assert len(record(project)) > 30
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
    assert news(project, "new.py") == ["helper.py:5 LK101"]


def in_main(body="X = prepare(X)\n"):
    steps = textwrap.indent(LOAD + body + EVALUATE, "    ")
    return f"{IMPORTS}from helper import prepare\ndef main():\n{steps}main()\n"


def test_an_entry_shows_the_leaking_code(project):
    project.write({"helper.py": HELPER, "train.py": in_main()})
    record(project)
    (entry,) = json.loads(project.read("known.json"))["leaks"]
    assert (entry["source"], entry["reached_from"]) == (
        "return StandardScaler().fit_transform(rows)",
        "train.py",
    )


UNIT_TEST = "from train import main\ndef test_main():\n    main()\n"
EDITS = {
    "a caller's variable": {"train.py": in_main("rows = X\nX = prepare(rows)\n")},
    "a call in between": {"train.py": in_main("def tidy(X):\n    return prepare(X)\nX = tidy(X)\n")},
    "the caller's file": {"train.py": "", "run.py": in_main()},
    "the leak's variable": {"helper.py": HELPER.replace("rows", "table")},
    "the leak's function": {"helper.py": HELPER.replace("prepare", "scale") + "prepare = scale\n"},
    "a unit test": {"tests/test_train.py": UNIT_TEST},
}
VERSION_1 = {"path": "helper.py", "code": "LK101", "digest": "7ea90802471153ff", "source": "main()"}
"""As release ef29d70 recorded it."""


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("edit", EDITS)
def test_ordinary_edits_bring_no_leak_back(project, edit, version):
    project.write({"helper.py": HELPER, "train.py": in_main()})
    record(project)
    if version == 1:
        project.write({"known.json": json.dumps({"version": 1, "leaks": [VERSION_1]})})
    assert news(project, "train.py") == []
    project.write(EDITS[edit])
    result = project.run("--baseline", "known.json")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "1 in the baseline" in result.stdout
    project.write({"new.py": CALLER})
    assert news(project) == ["helper.py:5 LK101"]


def test_a_renamed_file_keeps_its_entries_and_a_copy_does_not(project):
    project.write({"a.py": LEAKY})
    record(project)
    project.write({"b.py": LEAKY})
    assert news(project) == news(project, "b.py") == ["b.py:7 LK101"]
    (project.root / "a.py").unlink()
    assert news(project) == []
    assert record(project) == [("b.py", "LK101")]


def test_a_repaired_leak_does_not_excuse_a_different_one(project):
    project.write({"a.py": LEAKY})
    record(project)
    project.write({"a.py": program("from sklearn.decomposition import PCA\nX = PCA().fit_transform(X)\n")})
    assert news(project) == ["a.py:8 LK101"]


def test_what_the_first_release_stored_still_passes_and_can_be_rewritten(project):
    shutil.copytree(FIXTURES / "released" / "ef29d70", project.root, dirs_exist_ok=True)
    for rewritten in ([], ["study.py"], ["."]):
        if rewritten:
            project.run("--write-baseline", "leaklint-baseline.json", *rewritten)
        result = project.run()
        assert (result.exit_code, result.stderr) == (0, "")
        assert "(1 suppressed, 4 in the baseline)" in result.stdout
    assert project.read("leaklint-baseline.json").count("reached_from") == 4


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
        ('{"version": 3}', "has version 3"),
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
