"""The command as a real process, with terminals, pipes and signals."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from processes import SLOW, assert_ends_early, busy_child
from samples import EVALUATE, IMPORTS, LEAKY, LOAD, SCALE, places, program

pty = pytest.importorskip("pty")
needs_proc = pytest.mark.skipif(
    not os.path.exists(f"/proc/{os.getpid()}/task/{os.getpid()}/children"), reason="needs Linux's /proc"
)
LONG = IMPORTS + (LOAD + EVALUATE) * 400


def on_terminal(project, stream, *arguments, meanwhile=None, **environment):
    ours, theirs = pty.openpty()
    process = project.start(*arguments, environment={"TERM": "xterm"} | environment, **{stream: theirs})
    os.close(theirs)
    if meanwhile:
        meanwhile(process)
    shown = b""
    with suppress(OSError):  # the other end has closed
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    process.communicate()
    return shown


def worker_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while not (listed := children.read_text().split()):
        assert process.poll() is None
        time.sleep(0.002)
    return int(listed[0])


def test_colour_only_on_a_terminal_that_wants_it(project):
    project.write({"train.py": LEAKY})
    assert b"\x1b[" in on_terminal(project, "stdout")
    assert b"\x1b" not in on_terminal(project, "stdout", NO_COLOR="1")
    assert b"\x1b" not in project.start().communicate()[0]


@needs_proc
def test_a_progress_bar_for_long_runs_only(project):
    def hold_up(process):
        worker = worker_of(process)
        os.kill(worker, signal.SIGSTOP)
        time.sleep(1.1)
        os.kill(worker, signal.SIGCONT)

    project.write({"a.py": LEAKY, "b.py": LEAKY})
    shown = on_terminal(project, "stderr", meanwhile=hold_up)
    assert b"] 1/2 files" in shown
    assert shown.endswith(b" \r")
    assert on_terminal(project, "stderr") == b""


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_a_console_that_cannot_show_every_character(project, encoding):
    project.write({"名.py": program("名 = 1; " + SCALE), os.fsdecode(b"caf\xe9.py"): LEAKY})
    process = project.start(environment={"PYTHONIOENCODING": encoding})
    shown, errors = process.communicate()
    assert (process.returncode, errors) == (1, b"")
    assert shown.count(b"warning[LK101]") == 2


def test_a_closed_pipe(project):
    project.write({"train.py": LEAKY})
    reader, writer = os.pipe()
    os.close(reader)
    process = project.start(stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 1)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk(project):
    project.write({"train.py": LEAKY})
    with open("/dev/full", "w") as full:
        process = project.start(stdout=full)
    assert process.communicate()[1] == b"error: cannot write the report (No space left on device)\n"
    assert process.returncode == 2


@needs_proc
def test_ctrl_c_stops_the_workers_too(project):
    project.write({"long.py": LONG})
    process = project.start(
        start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    worker = worker_of(process)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate() == (b"", b"")
    assert process.returncode == 130
    assert not os.path.exists(f"/proc/{worker}")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(project, ending):
    project.write({"slow.py": SLOW})
    process = project.start()
    worker = busy_child(process.pid)
    process.send_signal(ending)
    assert_ends_early(worker)
    assert process.communicate() == (b"", b"")


@needs_proc
def test_a_dead_worker_costs_one_file_and_is_not_cached(project):
    project.write({"long.py": LONG, "train.py": LEAKY})
    process = project.start("--jobs", "1", "--format", "concise")
    os.kill(worker_of(process), signal.SIGKILL)
    shown = process.communicate()[0].decode()
    assert process.returncode == 2
    assert "long.py: not-analysed the process that analysed it died (Killed)" in shown
    assert "train.py:7:5: LK101" in shown
    again = project.report()
    assert (places(again), again["problems"]) == (["train.py:7 LK101"], [])
