"""What happens to findings between the analysis and the report."""

from leaklint.runner.triage.assemble import assemble_report
from leaklint.runner.triage.baseline import read_baseline, update_baseline

__all__ = ["assemble_report", "read_baseline", "update_baseline"]
