"""Find data leakage in Python scripts and Jupyter notebooks."""

from leaklint.api import audit_tables, lint_paths, lint_text, write_baseline
from leaklint.errors import UsageError
from leaklint.findings import Place, Problem, TraceStep
from leaklint.report import Edit, Fix, Report, ReportedFinding
from leaklint.settings import Options
from leaklint.version import __version__

__all__ = [
    "Edit",
    "Fix",
    "Options",
    "Place",
    "Problem",
    "Report",
    "ReportedFinding",
    "TraceStep",
    "UsageError",
    "__version__",
    "audit_tables",
    "lint_paths",
    "lint_text",
    "write_baseline",
]
