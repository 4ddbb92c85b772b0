"""Analysing files: one at a time, in worker processes, or from the cache."""

from leaklint.running.outcome import Outcome, Task
from leaklint.running.schedule import Progress, run_tasks

__all__ = ["Outcome", "Progress", "Task", "run_tasks"]
