"""Which files a run looks at."""

from leaklint.project.importers import find_importers
from leaklint.project.walk import find_files

__all__ = ["find_files", "find_importers"]
