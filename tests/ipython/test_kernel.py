"""`%load_ext leaklint` in a real kernel, driven as a notebook's front end drives it."""

import os
import re
import subprocess
import sys

import click
import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from processes import SLOW, assert_ends_early, busy_child
from samples import EVALUATE, HELPER, IMPORTS, LOAD, SCALE, UNFOLLOWED

ROWS = "a,b,label\n" + "".join(f"{n},{n % 7},{n % 2}\n" for n in range(40))
SPLIT, FIT, SCORE = EVALUATE.splitlines(keepends=True)
WAIT = "__import__('leaklint').ipython.wait()"
NEVER = "if pd.isna(1):\n    "  # the kernel skips what follows, and the review cannot tell
SECONDS = 60


class Notebook:
    """Keeps each cell's displays as Jupyter does: a run wipes them, and an update rewrites one."""

    def __init__(self, manager, client):
        self.manager, self._client = manager, client
        self.displays = {}
        self.printed = ""

    def run(self, cell, code, *, status="ok", metadata=None):
        """Returns once the review is on show, even if it was late."""
        self.displays[cell] = {}
        assert self.send(cell, code, {"cellId": cell} if metadata is None else metadata) == status
        self.wait()

    def wait(self):
        assert self.send(None, WAIT, {}, silent=True) == "ok"

    def send(self, cell, code, metadata, silent=False):
        content = {"code": code, "silent": silent, "store_history": not silent, "stop_on_error": False}
        request = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(request)
        while True:
            message = self._client.get_iopub_msg(timeout=SECONDS)
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                self.printed += content["text"]
            elif kind in ("display_data", "update_display_data"):
                name = content["transient"].get("display_id")
                for owner, displays in self.displays.items():
                    if name in displays or (kind == "display_data" and owner == cell):
                        displays[name] = click.unstyle(content["data"].get("text/plain", ""))
            elif (
                content.get("execution_state") == "idle"
                and message["parent_header"]["msg_id"] == request["msg_id"]
            ):
                break
        while (reply := self._client.get_shell_msg(timeout=SECONDS))["msg_type"] != "execute_reply":
            pass  # the answers to the client's start-up questions
        return reply["content"]["status"]

    def text(self, cell):
        return "".join(self.displays[cell].values())

    def codes(self):
        """The codes on show, by cell."""
        found = {
            cell: re.findall(r"^\w+\[(LK\d+)\]", self.text(cell), re.MULTILINE) for cell in self.displays
        }
        return {cell: codes for cell, codes in found.items() if codes}

    def reviewer(self):
        (process,) = psutil.Process(self.manager.provisioner.pid).children()
        return process


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("ipython"))
    environment = os.environ | {"IPYTHONDIR": home, "JPY_SESSION_NAME": "study.ipynb"}
    manager, client = start_new_kernel(kernel_name="python3", env=environment)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def notebook(kernel, project):
    project.write({"rows.csv": ROWS})
    notebook = Notebook(*kernel)
    fresh = f"get_ipython().reset(); __import__('os').chdir({str(project.root)!r})"
    notebook.send(None, fresh, {}, silent=True)
    notebook.run("extension", "%reload_ext leaklint")
    notebook.run("load", IMPORTS + LOAD)
    return notebook


def test_a_finding_appears_once_under_the_cell_that_completes_it(notebook):
    for cell, code in {"scale": SCALE, "split": SPLIT, "fit": FIT}.items():
        notebook.run(cell, code)
    assert notebook.codes() == {}
    notebook.run("score", SCORE)
    notebook.run("more", "model.predict(X_test)")
    assert notebook.codes() == {"score": ["LK101"]}
    for expected in (
        "--> In [3]:1:5",
        SCALE,
        "::: In [4]:1:36",
        "the model is scored here",
        "help: Split first",
    ):
        assert expected in notebook.text("score")
    notebook.run("score", SCORE)
    assert notebook.codes() == {"score": ["LK101"]}


def test_the_order_of_running_decides(notebook):
    for cell, code in {"split": SPLIT, "fit": FIT, "score": SCORE}.items():
        notebook.run(cell, code)
    assert notebook.codes() == {}
    notebook.run("split", SPLIT)  # other rows, of which the model has seen most
    notebook.run("score", SCORE)
    assert notebook.codes() == {"score": ["LK202"]}
    notebook.run("fit", FIT)
    notebook.run("score", SCORE)
    assert notebook.codes() == {}


def test_correcting_a_cell_clears_the_finding_under_another(notebook):
    notebook.run("scale", LOAD + SCALE)
    notebook.run("evaluate", EVALUATE)
    notebook.run("scale", f"{LOAD}# Still wrong.\n{SCALE}")
    assert notebook.codes() == {"evaluate": ["LK101"]}
    notebook.run("scale", LOAD)
    assert notebook.codes() == {}
    notebook.run("evaluate", EVALUATE)
    assert notebook.codes() == {}


def test_a_leak_that_is_still_in_memory_comes_back(notebook):
    notebook.run("scale", SCALE)
    notebook.run("evaluate", EVALUATE)
    notebook.run("scale", "pass")
    assert notebook.codes() == {}
    notebook.run("evaluate", EVALUATE)
    assert notebook.codes() == {"evaluate": ["LK101"]}
    notebook.run("load", IMPORTS + LOAD)
    notebook.run("evaluate", EVALUATE)
    assert notebook.codes() == {}


def test_a_corrected_cell_keeps_only_what_it_changed_in_place(notebook):
    tune = f"X_train.dropna(inplace=True)\nfor c in (1, 2):\n    {FIT.replace('()', '(C=c)')}"
    notebook.run("split", SPLIT)
    notebook.run("tune", f"{tune}    {SCORE}")
    assert notebook.codes() == {"tune": ["LK301"]}
    notebook.run("tune", tune + SCORE)
    assert notebook.codes() == {}


def test_a_later_cell_can_answer_a_finding_and_a_comment_can_silence_one(notebook):
    notebook.run("fit", f"{SCALE}{SPLIT}{FIT}model.score(X_train, y_train)")
    assert notebook.codes() == {"fit": ["LK203"]}
    notebook.run("score", SCORE)
    assert notebook.codes() == {"score": ["LK101"]}
    notebook.run("fit", f"{LOAD}# leaklint: ignore[LK101] a demonstration\n{SCALE}{SPLIT}{FIT}")
    assert notebook.codes() == {}


def test_running_the_imports_and_the_load_again_changes_nothing(notebook):
    imports = IMPORTS.replace("import StandardScaler", "import *")
    notebook.run("load", imports + LOAD)
    notebook.run("leak", SCALE + EVALUATE)
    notebook.run("load", imports + LOAD)
    assert notebook.codes() == {"leak": ["LK101"]}


def test_only_the_statements_that_ran_count(notebook):
    notebook.run("typo", f"{SCALE}def (", status="error")
    notebook.run("fails", f"\n\nrows = len(X)\n1 / 0\n{SCALE}", status="error")
    notebook.run("evaluate", EVALUATE)
    assert not any(map(notebook.text, notebook.displays))
    notebook.run("fails", f"\n\n{SCALE}1 / 0", status="error")
    notebook.run("evaluate", EVALUATE)
    assert notebook.codes() == {"evaluate": ["LK101"]}


def test_magics_modules_settings_and_deleted_cells(notebook, project):
    project.write({"helper.py": HELPER})
    notebook.run("scale", "%%time\nfrom helper import prepare\nX = prepare(X)")
    notebook.run("evaluate", f"%%capture\n{EVALUATE}")
    assert "--> helper.py:5:12" in notebook.text("evaluate")

    project.write({"leaklint.toml": "selct = []"})
    notebook.run("next", "1")
    assert "not-analysed leaklint.toml: unknown key `selct`" in notebook.text("next")
    project.write({"leaklint.toml": ""})
    notebook.run("last", "2")
    assert (notebook.text("next"), list(notebook.codes().values())) == ("", [["LK101"]])
    notebook.run("after", "3", metadata={"cellId": "after", "deletedCells": ["evaluate"]})
    del notebook.displays["evaluate"]
    assert notebook.codes() == {}


def test_settings_know_the_notebook_by_its_name(notebook, project):
    project.write({"leaklint.toml": '[per-file-ignores]\n"study.ipynb" = ["LK101"]'})
    notebook.run("all", f"{SCALE}{EVALUATE}{SPLIT}{SCORE}")
    assert notebook.codes() == {"all": ["LK202"]}


def test_earlier_cells_count_and_unloading_ends_it_all(notebook):
    reviewer = notebook.reviewer()
    notebook.run("extension", "%unload_ext leaklint")
    notebook.run("leak", SCALE + EVALUATE)
    assert (notebook.codes(), reviewer.is_running()) == ({}, False)
    notebook.run("extension", "%load_ext leaklint")
    assert notebook.codes() == {"extension": ["LK101"]}


def test_the_users_process_is_left_as_it_was(notebook):
    notebook.run("leak", SCALE + EVALUATE)
    notebook.printed = ""
    state = "'libcst' in sys.modules, gc.isenabled(), [name for name in dir() if 'leak' in name]"
    notebook.run("look", f"import gc, sys\nprint({state})")
    assert (notebook.codes(), notebook.printed) == ({"leak": ["LK101"]}, "False True []\n")


def test_a_stalled_or_dead_reviewer_holds_up_no_cell(notebook):
    reviewer = notebook.reviewer()
    reviewer.suspend()
    for cell, code in {"leak": SCALE + EVALUATE, "next": "print('went on')"}.items():
        notebook.displays[cell] = {}
        assert notebook.send(cell, code, {"cellId": cell}) == "ok"
    assert (notebook.codes(), "went on" in notebook.printed) == ({}, True)
    reviewer.resume()
    notebook.run("last", "1")
    assert notebook.codes() == {"leak": ["LK101"]}

    reviewer.suspend()
    notebook.displays["lost"] = {}
    notebook.send("lost", "2", {"cellId": "lost"})
    reviewer.kill()
    notebook.wait()
    assert "not-analysed the process that lints the code died" in notebook.text("lost")
    notebook.run("again", "3")
    assert notebook.text("lost") == ""
    assert notebook.codes() == {"leak": ["LK101"]}
    assert notebook.reviewer().pid != reviewer.pid


def test_a_busy_reviewer_ends_with_a_killed_kernel(project):
    manager, client = start_new_kernel(
        kernel_name="python3", env=os.environ | {"IPYTHONDIR": str(project.root)}
    )
    try:
        project.write({"slow.py": SLOW})
        notebook = Notebook(manager, client)
        notebook.run("extension", "%load_ext leaklint")
        notebook.displays["slow"] = {}
        notebook.send("slow", f"{IMPORTS}{NEVER}from slow import *", {})
        reviewer = busy_child(manager.provisioner.pid)
        psutil.Process(manager.provisioner.pid).kill()
        assert_ends_early(reviewer)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_model_that_cannot_be_followed_is_mentioned_once(notebook):
    notebook.run("model", NEVER + UNFOLLOWED.replace("\n", "\n    "))
    notebook.run("next", "1")
    assert (notebook.text("model").count("not-checked"), notebook.text("next")) == (1, "")


def test_the_terminal_shows_a_finding_once(project):
    project.write({"rows.csv": ROWS})
    typed = f"%load_ext leaklint\n{IMPORTS}{LOAD}{SCALE}{EVALUATE}{SCORE}{WAIT}\n"
    command = [
        sys.executable,
        "-m",
        "IPython",
        "--simple-prompt",
        "--colors=nocolor",
        f"--ipython-dir={project.root}",
    ]
    result = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=SECONDS)
    assert (result.stdout.count("warning[LK101]"), result.stderr) == (1, "")
    assert "--> In [8]:1:5" in result.stdout
