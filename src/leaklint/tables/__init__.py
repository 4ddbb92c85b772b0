"""Checks of the data itself. This package imports pandas, so it is imported only when data is read."""

from leaklint.tables.audit import audit, audit_frames
from leaklint.tables.reading.files import Reading as FileOptions
from leaklint.tables.results import Audit, Leak, Remark
from leaklint.tables.table import Roles, Table, TableError

__all__ = ["Audit", "FileOptions", "Leak", "Remark", "Roles", "Table", "TableError", "audit", "audit_frames"]
