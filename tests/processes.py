"""Watching the processes that a test has started."""

import time
from contextlib import suppress

import psutil
from samples import EVALUATE, IMPORTS, LOAD

SLOW = IMPORTS + (LOAD + EVALUATE) * 3000
"""It takes far longer to lint than a process takes to end."""
_SECONDS = 60


def until(condition):
    deadline = time.monotonic() + _SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def busy_child(pid):
    """A child that has got past starting up."""
    parent = psutil.Process(pid)
    return until(lambda: next((it for it in parent.children() if it.cpu_times().user > 1), None))


def assert_ends_early(process):
    """It ends with its work undone. CPU time is the measure, so that a busy machine changes nothing."""
    with suppress(psutil.NoSuchProcess):
        allowed = process.cpu_times().user + 3
        until(lambda: process.status() == psutil.STATUS_ZOMBIE or process.cpu_times().user > allowed)
        if process.status() != psutil.STATUS_ZOMBIE:
            process.kill()
            raise AssertionError("the process went on working")
