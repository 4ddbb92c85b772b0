"""Has reviews done in another process.

The analysis changes the recursion limit and the garbage collector, and would compete with the user's code
for the interpreter. `multiprocessing` is no way out, since using it fixes the user's start method.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from leaklint.ipython.review import Request, Review, failure, review

_SERVE = f"from {__name__} import serve; serve()"
# Python imports from the working folder first, and the user's may hold a `random.py`.
_HOME = Path(__file__).parents[2]


class Reviewer:
    def __init__(self) -> None:
        self._process = _start()

    def review(self, request: Request) -> Review:
        if self._process.poll() is not None:
            self.stop()
            self._process = _start()
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer: Review = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            return failure("the process that lints the session died: the next cell starts another")
        return answer

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", _SERVE],
        cwd=_HOME,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # interrupting a cell signals the kernel's whole group
    )


def serve() -> None:
    """Answers until the session closes the pipe."""
    import leaklint.runner.analysis  # noqa: F401 - now, and not while a cell waits

    with suppress(EOFError):
        while True:
            pickle.dump(review(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
