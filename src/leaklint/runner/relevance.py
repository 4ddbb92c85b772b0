"""Tells, without parsing, that a file cannot hold a leak. Such a file never loads the analysis."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from leaklint.catalog import Catalog
from leaklint.catalog.words import role_in
from leaklint.sources import Source
from leaklint.sources.mentions import compiles, words_in
from leaklint.sources.module_search import ModuleSearch
from leaklint.sources.nesting import too_deep

_MAKES_SIDES = ("sample", "split", "random-split")


def may_hold_a_leak(source: Source, read: Callable[[Path], Source | None], search: ModuleSearch) -> bool:
    """A leak needs a fit, or the sides of a split, in the file or in a module that it imports."""
    if search.catalog.has_own_entries:
        return True
    pending, seen = [source], {source.path}
    while pending:
        module = pending.pop()
        lines = (line.code for cell in module.cells for line in cell.masked.lines)
        if any(_is_about_models(search.catalog, word) for code in lines for word in words_in(code)):
            return True
        cells = ["\n".join(line.indent + line.code for line in cell.masked.lines) for cell in module.cells]
        is_refused = any(cell.masked.skipped or too_deep(cell.masked.lines) for cell in module.cells)
        if module.problems or is_refused or not all(map(compiles, cells)):
            return True  # the analysis reports it
        for path in search.importable(module):
            if str(path) not in seen and (imported := read(path)):
                pending.append(imported)
            seen.add(str(path))
    return False


def _is_about_models(catalog: Catalog, word: str) -> bool:
    package = (catalog.conventional_import(word) or word).partition(".")[0]
    if catalog.is_data_library(package) or role_in(word) == "train" or catalog.method("duck", word):
        return True
    entry = catalog.method("table", word)
    return entry is not None and entry.does in _MAKES_SIDES
