"""Real installs, which need git and a package index. `pytest -m "not installs"` leaves them out."""

import os
import shutil
import subprocess
import sys
import venv

import pytest
from samples import CALLER, CLEAN, HELPER, LEAKY, LEAKY_NOTEBOOK, REPOSITORY

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def commit_all(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "-m", "Start"]):
        run("git", *command, cwd=folder, check=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(REPOSITORY / "src", folder / "src")
    for path in REPOSITORY.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, folder)
    commit_all(folder)
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_lints_a_folder(project, clone, tmp_path_factory, route):
    home = tmp_path_factory.mktemp("installed")
    venv.create(home, with_pip=True)
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    requirement = f"git+{clone.as_uri()}"
    if route == "wheel":
        project.tool(programs / "pip", "wheel", "--no-deps", "--wheel-dir", home, clone)
        (requirement,) = home.glob("leaklint-*.whl")
    project.tool(programs / "pip", "install", "--no-compile", requirement)
    project.write({"work/train.py": LEAKY, "work/study.ipynb": LEAKY_NOTEBOOK})
    result = run(programs / "leaklint", "work")
    assert (result.returncode, result.stdout.count("warning[LK101]")) == (1, 2)
    assert "LK101" in project.tool(programs / "python", "-m", "leaklint", "--explain", "LK101")
    table = REPOSITORY / "examples" / "equipment.csv"
    assert "30 values of `pump_id`" in project.tool(programs / "leaklint-data", table)


def test_the_hook(project, clone, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("hooks")))
    revision = run("git", "rev-parse", "HEAD", cwd=clone).stdout.strip()
    hooks = f"repos:\n- repo: {clone.as_uri()}\n  rev: '{revision}'\n  hooks:\n  - id: leaklint\n"
    project.write({".pre-commit-config.yaml": hooks, "leaklint.toml": 'exclude = ["old"]'})
    project.write({"train.py": CALLER, "helper.py": "def prepare(rows):\n    return rows\n"})
    commit_all(project.root)

    def stage(files):
        project.tool("git", "reset", "--hard")
        project.write(files)
        project.tool("git", "add", ".")
        return run(sys.executable, "-m", "pre_commit", "run")

    passed = stage({"clean.py": CLEAN, "old/leaky.py": LEAKY})
    assert (passed.returncode, "Passed" in passed.stdout) == (0, True), passed.stdout
    for name, content in {"new.py": LEAKY, "study.ipynb": LEAKY_NOTEBOOK, "helper.py": HELPER}.items():
        blocked = stage({name: content})
        assert (blocked.returncode, f"--> {name}:" in blocked.stdout) == (1, True), blocked.stdout
