import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from leaklint.cli.lint import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=5000)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers(config):
    """A test or a file that is named runs in this process, which starts sooner and allows a debugger."""
    return 0 if any(".py" in argument for argument in config.args) else None


class Project:
    """A scratch folder that is the working folder, and the command run in it."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def run(self, *arguments, stdin=None):
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)

    def report(self, *arguments, stdin=None):
        return json.loads(self.run("--format", "json", *arguments, stdin=stdin).stdout)

    def start(self, *arguments, python=(), environment=(), **options):
        """The command as a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [sys.executable, *python, "-m", "leaklint", *arguments]
        return subprocess.Popen(command, env=os.environ | dict(environment), **options)

    def tool(self, *command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    github = ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY")
    for name in ("NO_COLOR", "LEAKLINT_CACHE_DIR", "GIT_DIR", "GIT_INDEX_FILE", *github):
        monkeypatch.delenv(name, raising=False)
    return Project(tmp_path)


@pytest.fixture(scope="module")
def browser():
    """A browser that is named in LEAKLINT_TEST_BROWSER has to work. Otherwise its tests may be skipped."""
    program = os.environ.get("LEAKLINT_TEST_BROWSER") or (
        find_spec("playwright") and shutil.which("chromium")
    )
    if not program:
        pytest.skip("needs Chromium and the `browser` extra")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
