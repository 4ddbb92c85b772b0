import os
import shutil

import pytest
from samples import CALLER, CLEAN, HELPER, LEAKY, LEAKY_NOTEBOOK, REPOSITORY, notebook, places, some_cases

from leaklint import Options, lint_paths
from leaklint.engine import program
from leaklint.runner import cache, shared_sources

CACHED = Options(cache=True, diagrams=False)


def analysed(options=CACHED):
    """How many files the cache could not answer for."""
    steps = []
    lint_paths(".", options, progress=lambda *step: steps.append(step))
    return len(steps)


def entries(project):
    return sorted((project.root / ".leaklint_cache").glob("*.entry"))


def test_a_warm_run_gives_the_same_report_without_analysing(project):
    project.write({"helper.py": HELPER, "train.py": CALLER, "a.ipynb": LEAKY_NOTEBOOK})
    project.write({"b.ipynb": notebook("x = 1  # leaklint: ignore[LK1]", "def broken(:")})
    cold = lint_paths(".", CACHED)
    assert analysed() == 0
    assert lint_paths(".", CACHED) == cold
    assert analysed(CACHED._replace(select=["LK4"])) == 0


def test_content_decides_and_times_do_not(project):
    disguised = LEAKY.replace("X = StandardScaler", "Z = StandardScaler")
    project.write({"train.py": disguised})
    before = os.stat("train.py")
    assert places(project.report()) == []
    os.utime("train.py", (1, 1))
    assert analysed() == 0
    project.write({"train.py": LEAKY})
    os.utime("train.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert places(project.report()) == ["train.py:7 LK101"]


def test_adding_editing_or_removing_a_module_reaches_its_importers(project):
    project.write({"train.py": CALLER})
    assert places(project.report("train.py")) == []
    project.write({"helper.py": "from inner import prepare\n", "inner.py": HELPER})
    assert places(project.report("train.py")) == ["inner.py:5 LK101"]
    project.write({"inner.py": "\n" + HELPER})
    assert places(project.report("train.py")) == ["inner.py:6 LK101"]
    os.remove("inner.py")
    assert places(project.report("train.py")) == []


@pytest.mark.parametrize(("room", "parses"), [(shared_sources.MAX_BYTES, 1), (0, 3)])
def test_a_large_library_is_parsed_once_for_all_scripts_while_there_is_room(
    project, monkeypatch, room, parses
):
    parsed, parse = [], program.parse
    monkeypatch.setattr(program, "parse", lambda source: parsed.append(source.path) or parse(source))
    monkeypatch.setattr(shared_sources, "MAX_BYTES", room)
    project.write({f"part_{number}.py": "" for number in range(300)})
    project.write({"helper.py": "".join(f"from part_{number} import *\n" for number in range(300)) + HELPER})
    project.write(dict.fromkeys(["a.py", "b.py", "c.py"], CALLER))
    assert lint_paths(["a.py", "b.py", "c.py"]).findings
    assert parsed.count(str(project.root / "helper.py")) == parses


def test_other_settings_invalidate(project):
    project.write({"train.py": CLEAN})
    assert analysed() == 1
    project.write({"leaklint.toml": 'time-columns = ["day"]'})
    assert analysed() == 1


def test_another_installation_invalidates(project, tmp_path_factory):
    home = tmp_path_factory.mktemp("copy")
    shutil.copytree(REPOSITORY / "src" / "leaklint", home / "leaklint")
    project.write({"train.py": CLEAN})

    def parses():
        process = project.start(python=["-X", "importtime"], environment={"PYTHONPATH": str(home)})
        return b"libcst" in process.communicate()[1]

    assert (parses(), parses()) == (True, False)
    with (home / "leaklint" / "api.py").open("a") as module:
        module.write("\n")
    assert parses()


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[:-9], lambda old: old[:50] + old[50:][::-1], lambda _: b"\xff\n[]"],
)
def test_a_damaged_entry_changes_nothing(project, damage):
    project.write({"train.py": LEAKY})
    expected = project.report()
    (entry,) = entries(project)
    entry.write_bytes(damage(entry.read_bytes()))
    assert project.report() == expected
    assert analysed() == 0


def test_a_cache_that_cannot_be_written_changes_nothing(project):
    project.write({"train.py": LEAKY, ".leaklint_cache": "a file"})
    result = project.run()
    assert (result.stdout, result.stderr) == (project.run("--no-cache").stdout, "")


def test_runs_can_share_the_cache_at_once(project):
    project.write({f"train_{number}.py": LEAKY for number in range(20)})
    processes = [project.start() for _ in range(3)]
    expected = project.start("--no-cache").communicate()
    assert [process.communicate() for process in processes] == [expected] * 3
    assert analysed() == 0


def test_no_cache_writes_nothing(project):
    project.write({"train.py": LEAKY})
    project.run("--no-cache")
    assert os.listdir() == ["train.py"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_does_not_see_the_cache(project):
    project.write({"train.py": LEAKY})
    project.tool("git", "init")
    project.run()
    assert entries(project)
    assert project.tool("git", "status", "--porcelain") == "?? train.py\n"


def test_the_cache_is_bounded_and_removes_only_its_own_files(project, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 13_000)
    project.write(
        {f"train_{number}.py": CLEAN for number in range(8)} | {".leaklint_cache/notes": "x" * 20_000}
    )
    analysed()
    assert len(entries(project)) == 3
    assert {path.name for path in (project.root / ".leaklint_cache").iterdir() if not path.suffix} == {
        "notes"
    }


def test_neither_workers_nor_the_cache_change_a_report(project):
    some_cases(project)
    expected = lint_paths(".", Options(fixes=True, shortcuts=False))
    assert len(expected.findings) > 30
    for jobs, cached in ((1, False), (3, True), (2, True)):  # the last run is warm
        options = Options(fixes=True, jobs=jobs, cache=cached)
        assert lint_paths(".", options) == expected
    assert analysed(options) == 0
