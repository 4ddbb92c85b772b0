"""The packaged extension in a real VS Code: code-server on the loopback interface, driven by Chromium.

This needs npm, and `code-server` or LEAKLINT_TEST_CODE_SERVER. Each test leaves a screenshot in its folder.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from processes import until
from samples import LEAKY, LEAKY_NOTEBOOK, REPOSITORY

CODE_SERVER = os.environ.get("LEAKLINT_TEST_CODE_SERVER") or shutil.which("code-server")
SERVER = str(Path(sys.executable).with_name("leaklint-lsp"))
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CODE_SERVER, reason="needs code-server and npm")]

QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "extensions.ignoreRecommendations": True,
    "security.workspace.trust.startupPrompt": "never",
    "files.autoSave": "off",
    "telemetry.telemetryLevel": "off",
}
# Microsoft's Python extension is not available offline. This answers the calls of its API that are used.
PYTHON_EXTENSION = """exports.activate = () => ({environments: {
    onDidChangeActiveEnvironmentPath() {},
    getActiveEnvironmentPath: () => ({id: "selected"}),
    resolveEnvironment: async () => ({executable: {uri: require("vscode").Uri.file(%s)}}),
}});"""


@pytest.fixture(scope="module")
def vsix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build") / "vscode"
    shutil.copytree(REPOSITORY / "editors/vscode", folder, ignore=shutil.ignore_patterns("node_modules"))
    subprocess.run(["npm", "--prefix", folder, "run", "package"], check=True)
    return folder / "leaklint.vsix"


class VsCode:
    def __init__(self, root, vsix, page):
        self.root, self.work, self.page = root, root / "work", page
        self.process, self._vsix = None, vsix

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def select_python(self, executable):
        manifest = {"name": "python", "publisher": "ms-python", "version": "1.0.0", "main": "main.js"}
        manifest |= {"engines": {"vscode": "^1.91.0"}, "activationEvents": []}
        self.write("extensions/ms-python.python-1.0.0/package.json", json.dumps(manifest))
        self.write("extensions/ms-python.python-1.0.0/main.js", PYTHON_EXTENSION % json.dumps(executable))

    def open(self, name, text, settings=(), *, trusted=True):
        self.write(f"work/{name}", text)
        self.write("data/User/settings.json", json.dumps(QUIET))
        # This is a remote window, which drops a machine's paths from the user's settings at some moment.
        self.write("work/.vscode/settings.json", json.dumps(dict(settings)))
        password = secrets.token_hex()
        path = os.pathsep.join([os.path.dirname(CODE_SERVER), os.defpath])  # leaklint-lsp is not on it
        environment = {"HOME": str(self.root), "PATH": path, "PASSWORD": password, "EXTENSIONS_GALLERY": "{}"}
        command = [CODE_SERVER, "--user-data-dir=data", "--extensions-dir=extensions"]
        subprocess.run(
            [*command, "--install-extension", self._vsix], cwd=self.root, env=environment, check=True
        )
        command += ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
        command += ["--disable-workspace-trust"] * trusted
        log = self.root / "log"
        with log.open("w") as output:
            self.process = psutil.Popen(command, cwd=self.root, env=environment, stdout=output)
        address = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()))[0]
        self.page.context.route(lambda url: not url.startswith(address), lambda route: route.abort())
        self.page.request.post(f"{address}login", form={"password": password})
        self.page.goto(f"{address}?folder={self.work}")
        self.wait_for_extensions()
        self.page.get_by_role("treeitem", name=name).dblclick()

    def wait_for_extensions(self):
        """Until they are loaded, a notebook opens as JSON."""

        def are_loaded():
            self.page.wait_for_timeout(100)  # the page's requests are routed only while Playwright waits
            logs = self.root.glob("data/logs/*/exthost*/remoteexthost.log")
            return any(b"Eager extensions activated" in log.read_bytes() for log in logs)

        until(are_loaded)

    def close(self):
        for process in (*self.process.children(recursive=True), self.process) if self.process else ():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def point_at(self, element):
        """Marks are drawn beneath the text, so they take no events themselves."""
        box = until(element.bounding_box)
        self.page.mouse.click(box["x"] + 20, box["y"] + box["height"] / 2)

    def quick_fix(self, title):
        self.page.keyboard.press("Control+.")
        self.point_at(self.page.locator(".action-widget").get_by_text(title))

    def save(self, name):
        before = (self.work / name).read_text()
        self.page.keyboard.press("Control+s")
        return until(lambda: (text := (self.work / name).read_text()) != before and text)

    def screenshot(self, name):
        self.page.screenshot(path=self.root / f"{name}.png")


@pytest.fixture
def editor(tmp_path, vsix, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(90_000)
    editor = VsCode(tmp_path, vsix, page)
    yield editor
    editor.screenshot("end")
    page.close()
    editor.close()


def test_a_notebook_is_marked_in_the_right_cell_and_repaired(editor, project):
    editor.select_python(sys.executable)
    editor.open("study.ipynb", LEAKY_NOTEBOOK)
    mark = editor.page.locator(".squiggly-warning")
    cell = editor.page.locator(".code-cell-row", has=mark)
    assert cell.locator(".view-lines").inner_text().split() == ["X", "=", "StandardScaler().fit_transform(X)"]
    editor.screenshot("marked")
    editor.point_at(mark)
    editor.quick_fix("Fix LK101")
    mark.wait_for(state="detached")
    cells = ["".join(cell["source"]) for cell in json.loads(editor.save("study.ipynb"))["cells"]]
    assert "fit_transform(X_train)" in cells[3]
    assert project.report("work/study.ipynb")["findings"] == []


def test_a_script_has_a_hover_and_can_be_silenced(editor):
    editor.open("train.py", LEAKY, {"leaklint.serverPath": SERVER})
    mark = editor.page.locator(".squiggly-warning")
    editor.point_at(mark)
    editor.page.keyboard.press("Control+k")
    editor.page.keyboard.press("Control+i")
    editor.page.locator(".monaco-hover").get_by_text("fit-before-split").first.wait_for()
    editor.screenshot("hover")
    editor.quick_fix("Silence LK101")
    mark.wait_for(state="detached")
    assert "# leaklint: ignore[LK101]\nX = StandardScaler()" in editor.save("train.py")


def test_a_missing_server_comes_with_advice(editor):
    editor.open("train.py", LEAKY)
    message = editor.page.locator(".notification-list-item-message", has_text="leaklint-lsp was not found")
    assert 'pip install ".[lsp]"' in message.inner_text()


def test_nothing_starts_until_the_workspace_is_trusted(editor):
    editor.write("work/server", f'#!/bin/sh\ntouch "{editor.root}/started"\nexec "{SERVER}"\n')
    (editor.work / "server").chmod(0o755)
    editor.open("train.py", LEAKY, {"leaklint.serverPath": "server"}, trusted=False)
    page = editor.page
    page.locator(".view-lines", has_text="StandardScaler").wait_for()
    page.keyboard.press("Control+Shift+x")
    page.locator(
        ".extension-list-item.disabled, .disabled .extension-list-item", has_text="leaklint"
    ).wait_for()
    assert not (editor.root / "started").exists()
    page.locator(".statusbar").get_by_text("Restricted Mode").click()
    page.get_by_role("button", name=re.compile("^Trust")).first.click()
    until((editor.root / "started").exists)
