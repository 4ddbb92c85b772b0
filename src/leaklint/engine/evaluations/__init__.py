"""Pairs each fit in the record with the held-out rows that its model then sees."""

from leaklint.engine.evaluations.model import Evaluation, ModelUse
from leaklint.engine.evaluations.study import Study

__all__ = ["Evaluation", "ModelUse", "Study"]
