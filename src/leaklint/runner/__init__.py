"""Finds the files, analyses them in workers or takes them from the cache, and assembles the report."""

from leaklint.runner.outcome import Outcome, Task
from leaklint.runner.schedule import Progress, Schedule

__all__ = ["Outcome", "Progress", "Schedule", "Task"]
