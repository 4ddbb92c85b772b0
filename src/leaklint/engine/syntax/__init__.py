"""Parses sources with LibCST, and finds where a node stands in the user's text."""

from leaklint.engine.syntax.locating import PostponedBody, Statement, TopStatement
from leaklint.engine.syntax.parsing import ParsedFile, parse, parse_expression

__all__ = ["ParsedFile", "PostponedBody", "Statement", "TopStatement", "parse", "parse_expression"]
