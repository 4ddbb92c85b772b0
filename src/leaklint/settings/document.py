"""Reads a settings file, and checks its keys and their types."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from leaklint.core.errors import UsageError, suggestion
from leaklint.settings.model import FAIL_ON

VERSION = 1
Document = dict[str, Any]


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_STRINGS = (_is_strings, 'a list of strings, such as ["a", "b"]')
_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "version": (lambda value: value == VERSION, f"{VERSION}; other versions need a newer leaklint"),
    "select": _STRINGS,
    "extend-select": _STRINGS,
    "ignore": _STRINGS,
    "exclude": _STRINGS,
    "extend-exclude": _STRINGS,
    "per-file-ignores": (
        lambda value: isinstance(value, dict) and all(map(_is_strings, value.values())),
        'a table of patterns and rules, such as { "demos/*" = ["LK1"] }',
    ),
    "fail-on": (lambda value: value in FAIL_ON, '"warning", "error" or "never"'),
    "strict": (lambda value: isinstance(value, bool), "true or false"),
    "baseline": (lambda value: isinstance(value, str), "a path"),
    "source-roots": _STRINGS,
    "time-columns": _STRINGS,
    "group-columns": _STRINGS,
    "unlabelled-held-out": (lambda value: isinstance(value, bool), "true or false"),
    "catalog": (
        lambda value: isinstance(value, list) and all(isinstance(item, dict) for item in value),
        "a list of tables, each headed [[catalog]]",
    ),
}


def read_document(path: str) -> Document | None:
    """The settings in a file. None for a `pyproject.toml` that has none for leaklint."""
    is_pyproject = os.path.basename(path) == "pyproject.toml"
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read it ({error.strerror})") from None
    # Another tool's broken file is not our error. UTF-16 hides the word, and is refused below.
    if is_pyproject and b"leaklint" not in content and b"\0" not in content:
        return None
    document = _parse(content)
    tools = document.get("tool")
    if isinstance(tools, dict) and "leaklint" in tools and (is_pyproject or len(document) == 1):
        document = tools["leaklint"]
    elif is_pyproject:
        return None
    _check(document)
    return document


def _parse(content: bytes) -> Document:
    import tomli

    try:
        return tomli.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError("it is not UTF-8, which TOML requires; save it as UTF-8") from None
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"it is not valid TOML: {error}") from None


def _check(document: object) -> None:
    if not isinstance(document, dict):
        raise UsageError("`tool.leaklint` must be a table")
    for key, value in document.items():
        if key not in _KEYS:
            raise UsageError(f"unknown key `{key}`{suggestion(key, _KEYS)}")
        accepts, expected = _KEYS[key]
        if not accepts(value):
            raise UsageError(f"`{key}` must be {expected}")
