"""Scripts and notebooks, read as cells of logical lines. Nothing here imports LibCST."""

from leaklint.sources.reading import read_source, source_from
from leaklint.sources.scanner import Comment, LogicalLine
from leaklint.sources.source import Cell, SourceFile

__all__ = ["Cell", "Comment", "LogicalLine", "SourceFile", "read_source", "source_from"]
