"""Parses sources with LibCST, and finds where a node stands in the user's text."""

from leaklint.engine.syntax.parsing import ParsedFile, parse, parse_expression
from leaklint.engine.syntax.statements import PostponedBody, Statement, TopStatement

__all__ = ["ParsedFile", "PostponedBody", "Statement", "TopStatement", "parse", "parse_expression"]
