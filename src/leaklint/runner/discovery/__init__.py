"""Which files a run looks at, and how they hang together."""

from leaklint.runner.discovery.rounds import analyse_project
from leaklint.runner.discovery.walk import find_files

__all__ = ["analyse_project", "find_files"]
