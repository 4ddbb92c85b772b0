"""`--read-data`: joins the record of a program with the data files that it loads. This imports pandas."""

from leaklint.read_data.data_files import DataFiles
from leaklint.read_data.data_pass import find_leaks_with_data

__all__ = ["DataFiles", "find_leaks_with_data"]
