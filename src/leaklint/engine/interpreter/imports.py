"""Import statements, and finding the project's own modules."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import libcst as cst

from leaklint.engine.domain.values import Library, Value
from leaklint.engine.interpreter.objects import Imported, Module
from leaklint.engine.interpreter.state import Exit, State
from leaklint.sources import Source
from leaklint.sources.module_search import ModuleSearch, module_files


def dotted(node: cst.BaseExpression | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def import_statement(state: State, node: cst.Import) -> Exit:
    for alias in node.names:
        name = dotted(alias.name)
        value = state.import_module(name)
        if not alias.asname and "." in name:
            name = name.partition(".")[0]
            value = Library(name) if isinstance(value, Library) else state.import_module(name)
        state.heap.write(state.scope.cell(dotted(alias.asname.name) if alias.asname else name), value)
    return None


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
        elif isinstance(module, Module):
            value = Imported(module, member)
        value = value or state.attribute(module, member)
        state.heap.write(state.scope.cell(dotted(alias.asname.name) if alias.asname else member), value)
    return None


def _import_everything(state: State, module: Value) -> None:
    if isinstance(module, Library):
        state.scope.module.starred.append(module.path)
    elif isinstance(module, Module):
        variables = list(module.loaded().variables.items())
        state.scope.module.starred += module.starred
        for name, cell in variables:
            if cell.content is not None and not name.startswith("_"):
                state.heap.write(state.scope.cell(name), cell.content)


class Finder:
    """Finds the project's modules, and has each one followed once."""

    def __init__(
        self,
        read: Callable[[Path], Source | None],
        run: Callable[[Module, Source], None],
        search: ModuleSearch,
    ) -> None:
        self._read = read
        self._run = run
        self._search = search
        self._modules: dict[Path, Module] = {}

    def find(self, importer: Module, name: str, level: int) -> Module | None:
        for root in self._search.roots(importer.path, name, level):
            if found := self._in(root, name, name or root.name):
                top = name.partition(".")[0]
                if top != name and not self._in(root, top, top):
                    self._modules[root / top / "__init__.py"] = Module(top, "", root / top)
                return found
            if not name:
                return Module(root.name, "", root)
        return None

    def inside(self, package: Module, name: str) -> Module | None:
        return self._in(package.folder, name, f"{package.name}.{name}") if package.folder else None

    def _in(self, root: Path, name: str, full_name: str) -> Module | None:
        for path, folder in module_files(root, name):
            if path not in self._modules and str(path) != self._search.main and (source := self._read(path)):
                self._modules[path] = Module(full_name, str(path), folder)
                self._modules[path].run = partial(self._run, self._modules[path], source)
            if path in self._modules:
                return self._modules[path]
        return None
