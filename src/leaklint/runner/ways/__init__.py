"""Tells the way of an evaluation or a leak, in words that are safe to show."""

from leaklint.runner.ways.arguments import with_leaking_argument
from leaklint.runner.ways.telling import way_of_evaluation, way_of_leak

__all__ = ["way_of_evaluation", "way_of_leak", "with_leaking_argument"]
