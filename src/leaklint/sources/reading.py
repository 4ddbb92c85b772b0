"""From a path, or from text and a name, to a `Source`."""

from __future__ import annotations

import os
from importlib.util import decode_source

from leaklint.findings import Problem
from leaklint.sources.notebook import cell_text, read_notebook
from leaklint.sources.source import Cell, Source, UnreadableError

MAX_CODE_CHARACTERS = 1_000_000
MAX_SCRIPT_BYTES = 4 * MAX_CODE_CHARACTERS
MAX_NOTEBOOK_BYTES = 500_000_000
_TOO_MUCH_CODE = f"it has more than {MAX_CODE_CHARACTERS:,} characters of code"


def read_source(path: str | os.PathLike[str]) -> Source:
    """Read a script or a notebook. What cannot be read becomes a problem, and nothing is raised."""
    name = os.fspath(path)
    try:
        return source_from(_read(name), name)
    except UnreadableError as error:
        return _refused(name, error)


def source_from(content: str | bytes, name: str) -> Source:
    """Read text as the file `name`, whose suffix tells a notebook from a script."""
    try:
        if not _is_notebook(name):
            source = Source(name, (Cell(None, _script_text(content)),))
        elif isinstance(content, str):
            source = read_notebook(name, content.encode("utf-8", "surrogatepass"))
        else:
            source = read_notebook(name, content)
        if sum(len(cell.text) for cell in source.cells) > MAX_CODE_CHARACTERS:
            raise UnreadableError(_TOO_MUCH_CODE)
    except UnreadableError as error:
        return _refused(name, error)
    return source


def _is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def _read(name: str) -> bytes:
    try:
        size = os.stat(name).st_size
        if not os.path.isfile(name):  # reading a pipe or a device may never end
            raise UnreadableError("not a regular file")
        if _is_notebook(name) and size > MAX_NOTEBOOK_BYTES:
            raise UnreadableError(f"it is larger than {MAX_NOTEBOOK_BYTES // 10**6} MB; clear its outputs")
        if not _is_notebook(name) and size > MAX_SCRIPT_BYTES:
            raise UnreadableError(_TOO_MUCH_CODE)
        with open(name, "rb") as file:
            return file.read()
    except OSError as error:
        raise UnreadableError(f"cannot read it: {error.strerror}") from None


def _script_text(content: str | bytes) -> str:
    try:
        text = decode_source(content) if isinstance(content, bytes) else content.removeprefix("\ufeff")
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise UnreadableError(f"Python cannot decode it ({error}); save it as UTF-8") from None
    if "\0" in text:
        raise UnreadableError("it holds null bytes, as UTF-16 and binary files do; save it as UTF-8")
    return cell_text(text) or ""


def _refused(name: str, error: UnreadableError) -> Source:
    return Source(name, problems=(Problem(name, f"{error}: this file was skipped", whole_file=True),))
