"""Checks of the data itself. This package imports pandas, so it is imported only when data is read."""

from leaklint.tables.audit import audit_frames
from leaklint.tables.results import Audit, Remark, TableLeak
from leaklint.tables.table import FileOptions, Roles, TableError

__all__ = ["Audit", "FileOptions", "Remark", "Roles", "TableError", "TableLeak", "audit_frames"]
