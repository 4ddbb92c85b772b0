"""Finds the files that may import the given ones: a change to a helper can make its callers leak."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from leaklint.core.errors import UnreadableError
from leaklint.core.files import Unsaved, as_bytes, is_inside, read_code, upwards
from leaklint.runner.discovery.gitignore import repository_of
from leaklint.runner.discovery.walk import walk
from leaklint.settings import SettingsResolver

# These run over raw bytes, a notebook's JSON included, which costs far less than reading the cells.
_IMPORTS = (
    re.compile(rb"import\b(?:[\w\x80-\xff., \t*]|\\\r?\n|\\\\\\n\"?,?\s*\"?)*(?:\((?:#.*|[^)#]){0,5000})?"),
    re.compile(rb"%run\b.{0,200}"),
)
_FROM = re.compile(rb"from[ \t.][\w\x80-\xff.\\\s]*\Z")
_RELATIVE = re.compile(rb"from\s*\.")
_WORD = re.compile(rb"\\[nrt]|([\w\x80-\xff]+)")


def find_importers(
    files: Collection[str], walked: Collection[str], resolver: SettingsResolver, unsaved: Unsaved
) -> list[str]:
    """The project's other files that import one of these, directly or through each other."""
    modules = [path for path in files if path.endswith(".py") and _module_name(path).isidentifier()]
    folders = {os.path.dirname(path) for path in modules}
    scopes = {scope for folder in folders for scope in _scopes(folder, resolver)}
    candidates = {
        path
        for top, deep in scopes
        if os.path.isdir(top) and not any(is_inside(top, folder) for folder in walked)
        for path in walk(top, resolver, [], deep=deep)
    }
    importers_of = defaultdict(list)
    for path in candidates.union(unsaved).difference(files):
        for name in _imported_names(path, unsaved):
            importers_of[name].append(path)
    found: set[str] = set()
    imported_by = cache(lambda path: _importable(path, resolver, unsaved))
    while modules:
        module = modules.pop()
        for path in importers_of[_module_name(module)]:
            if path not in found and module in imported_by(path):
                found.add(path)
                modules += [path] if path.endswith(".py") else []
    return sorted(found)


def _importable(path: str, resolver: SettingsResolver, unsaved: Unsaved) -> set[str]:
    """Reading a file properly is left until a name in it has matched."""
    from leaklint.catalog import Catalog
    from leaklint.sources import source_from
    from leaklint.sources.module_search import ModuleSearch

    roots = list(map(Path, resolver.of_file(path).analysis.source_roots))
    with suppress(UnreadableError):
        source = source_from(read_code(path, unsaved), path)
        return set(map(str, ModuleSearch(path, roots, Catalog()).importable(source)))
    return set()


def _module_name(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name == "__init__.py" else name.removesuffix(".py")


def _scopes(folder: str, resolver: SettingsResolver) -> Iterator[tuple[str, bool]]:
    """Where importers may be: folders, each with whether to look below it."""
    root = resolver.of_folder(folder).root
    projects = (above for above in upwards(folder) if os.path.isfile(os.path.join(above, "pyproject.toml")))
    if top := (root if root and is_inside(folder, root) else repository_of(folder) or next(projects, None)):
        yield top, True
        return
    # Nothing marks a project. This may be a home folder, so keep to the file's own surroundings.
    for base in upwards(folder):
        if not os.path.isfile(os.path.join(base, "__init__.py")):
            break
    if os.path.basename(base) == "src":
        yield os.path.dirname(base), True
    yield base, base != folder
    yield from ((above, False) for above in upwards(base) if is_inside(above, os.getcwd()))


def _imported_names(path: str, unsaved: Unsaved) -> set[str]:
    with suppress(UnreadableError):
        statements = b"\n".join(_import_statements(as_bytes(read_code(path, unsaved))))
        names = {word.decode("utf-8", "replace") for word in _WORD.findall(statements)}
        return names.union(os.path.dirname(path).split(os.sep)) if _RELATIVE.search(statements) else names
    return set()


def _import_statements(content: bytes) -> Iterable[bytes]:
    for pattern in _IMPORTS:
        for match in pattern.finditer(content):
            origin = _FROM.search(content, max(match.start() - 200, 0), match.start())
            yield origin[0] + match[0] if origin else match[0]
