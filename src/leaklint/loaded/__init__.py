"""`--read-data`: joins the record of a program with the data files that it loads. This imports pandas."""

from leaklint.loaded.checks import find_leaks_with_data
from leaklint.loaded.data_files import DataFiles

__all__ = ["DataFiles", "find_leaks_with_data"]
