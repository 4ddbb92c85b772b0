"""`--read-data`: joins the record of a program with the data files that it loads. This imports pandas."""

from leaklint.read_data.checks import find_leaks_with_data
from leaklint.read_data.data_files import DataFiles

__all__ = ["DataFiles", "find_leaks_with_data"]
