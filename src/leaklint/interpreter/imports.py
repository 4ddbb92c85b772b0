"""Import statements, and finding the project's own modules."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import libcst as cst

from leaklint.catalog import Catalog
from leaklint.domain.values import Library, Value
from leaklint.interpreter.objects import Module
from leaklint.interpreter.state import Exit, State, statement
from leaklint.sources import Source

_FOLDERS_ABOVE = 3


def dotted(node: cst.BaseExpression | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


@statement(cst.Import)
def import_statement(state: State, node: cst.Import) -> Exit:
    for alias in node.names:
        name = dotted(alias.name)
        value = state.import_module(name)
        if not alias.asname and "." in name:
            name = name.partition(".")[0]
            value = Library(name) if isinstance(value, Library) else state.import_module(name)
        state.heap.write(state.scope.cell(dotted(alias.asname.name) if alias.asname else name), value)
    return None


@statement(cst.ImportFrom)
def import_from(state: State, node: cst.ImportFrom) -> Exit:
    name, level = dotted(node.module), len(node.relative)
    module = state.import_module(name, level)
    if isinstance(node.names, cst.ImportStar):
        _import_everything(state, module)
        return None
    for alias in node.names:
        member = dotted(alias.name)
        value: Value | None = None
        if isinstance(module, Library) and not level:
            # A folder without `__init__.py` is only found through a module in it.
            inner = state.import_module(f"{name}.{member}")
            value = inner if isinstance(inner, Module) else None
        value = value or state.attribute(module, member)
        state.heap.write(state.scope.cell(dotted(alias.asname.name) if alias.asname else member), value)
    return None


def _import_everything(state: State, module: Value) -> None:
    if isinstance(module, Library):
        state.scope.module.starred.append(module.path)
    elif isinstance(module, Module):
        state.scope.module.starred += module.starred
        for name, cell in list(module.scope.variables.items()):
            if cell.content is not None and not name.startswith("_"):
                state.heap.write(state.scope.cell(name), cell.content)


class Finder:
    """Finds modules as a script, a package or a `src` layout would, and has each one followed once."""

    def __init__(
        self,
        read: Callable[[Path], Source | None],
        run: Callable[[Module, Source], None],
        source_roots: Sequence[Path],
        catalog: Catalog,
        main: Module,
    ) -> None:
        self._read = read
        self._run = run
        self._source_roots = source_roots
        self._catalog = catalog
        self._main = main
        self._modules: dict[Path, Module] = {}

    def find(self, importer: Module, name: str, level: int) -> Module | None:
        parts = name.split(".") if name else []
        folder = Path(importer.path).parent
        if level:
            base = folder.parents[level - 2] if 1 < level <= len(folder.parents) + 1 else folder
            return self._in(base, parts, name or base.name) or (
                None if parts else Module(base.name, "", base)
            )
        if parts[0] in sys.stdlib_module_names or self._catalog.is_never_local(parts[0]):
            return None
        return next(filter(None, (self._in(root, parts, name) for root in self._roots(folder))), None)

    def inside(self, package: Module, name: str) -> Module | None:
        return self._in(package.folder, [name], f"{package.name}.{name}") if package.folder else None

    def _roots(self, folder: Path) -> list[Path]:
        start = Path(self._main.path).parent
        above = [start, *list(start.parents)[:_FOLDERS_ABOVE]]
        roots = [
            start,
            *self._source_roots,
            *(root for each in above for root in (each, each / "src")),
            folder,
        ]
        return list(dict.fromkeys(roots))

    def _in(self, root: Path, parts: list[str], name: str) -> Module | None:
        folder = root.joinpath(*parts)
        found = self._at(folder / "__init__.py", name, folder)
        if not found and parts:
            found = self._at(folder.with_name(f"{parts[-1]}.py"), name, None)
        if found and len(parts) > 1:
            top = root / parts[0]
            if not self._at(top / "__init__.py", parts[0], top):
                self._modules[top / "__init__.py"] = Module(parts[0], "", top)
        return found

    def _at(self, path: Path, name: str, folder: Path | None) -> Module | None:
        if not self._modules.get(path) and str(path) != self._main.path and (source := self._read(path)):
            module = self._modules[path] = Module(name, str(path), folder)
            self._run(module, source)
        return self._modules.get(path)
