"""Follows a program's syntax tree with abstract values, and writes down what it does with data."""

from leaklint.engine.interpreter.program import Run, follow_program

__all__ = ["Run", "follow_program"]
