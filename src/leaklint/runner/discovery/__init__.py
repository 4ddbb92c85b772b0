"""Which files a run looks at."""

from leaklint.runner.discovery.importers import find_importers
from leaklint.runner.discovery.walk import find_files

__all__ = ["find_files", "find_importers"]
