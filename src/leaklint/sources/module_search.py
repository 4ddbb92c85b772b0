"""Where an import may find one of the project's own modules, in a flat, a package or a `src` layout."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from leaklint.catalog import Catalog
from leaklint.sources import Source
from leaklint.sources.mentions import without_strings

_FOLDERS_ABOVE = 3
_IMPORT = re.compile(r"(?:^|[;:])\s*(?:from\s*(\.*)\s*([\w.]*)\s+)?import\b([^;\n]*)", re.MULTILINE)
_DOTTED = re.compile(r"(?:^|[,(])\s*([\w.]+)")


class ModuleSearch(NamedTuple):
    main: str
    """The file that is run."""
    source_roots: Sequence[Path]
    catalog: Catalog

    def roots(self, importer: str, name: str, level: int) -> list[Path]:
        """The folders to look in, in order. `level` counts the dots of a relative import."""
        package = name.partition(".")[0]
        if not level and (package in sys.stdlib_module_names or self.catalog.is_never_local(package)):
            return []
        folder = Path(importer).parent
        if level:
            return [folder.parents[level - 2] if 1 < level <= len(folder.parents) + 1 else folder]
        start = Path(self.main).parent
        above = (root for each in (start, *start.parents[:_FOLDERS_ABOVE]) for root in (each, each / "src"))
        return list(dict.fromkeys([start, *self.source_roots, *above, folder]))

    def importable(self, source: Source) -> Iterator[Path]:
        """Every file that the source's imports may stand for, read off its text."""
        code = "\n".join(
            without_strings(line.code)
            for cell in source.cells
            for line in cell.masked.lines
            if "import" in line.code
        )
        for dots, origin, names in _IMPORT.findall(code):
            for listed in [*_DOTTED.findall(names), ""]:
                parts = [part for part in f"{origin}.{listed}".split(".") if part]
                for root in self.roots(source.path, ".".join(parts), len(dots)) if parts or dots else ():
                    for length in range(not dots, len(parts) + 1):
                        yield from (path for path, _ in module_files(root, ".".join(parts[:length])))


def module_files(root: Path, name: str) -> Iterator[tuple[Path, Path | None]]:
    """The files that may be this module, each with its folder if it would be a package."""
    folder = root.joinpath(*name.split("."))
    yield folder / "__init__.py", folder
    if name:
        yield folder.with_name(f"{folder.name}.py"), None
