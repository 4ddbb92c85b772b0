"""The baseline: a file of known leaks, one on each line."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from leaklint.core.errors import UsageError
from leaklint.core.files import digest, relative, write_atomically
from leaklint.core.findings import Finding, Place
from leaklint.core.report import BaselineEntry, Excerpt, Report

VERSION = 1
_SOURCE_CHARACTERS = 80


class Baseline:
    def __init__(self, entries: Sequence[BaselineEntry]) -> None:
        self._entries = entries
        self._unclaimed = Counter(map(_key, entries))

    def claim(self, leak: BaselineEntry) -> bool:
        """Whether the leak is known. An entry excuses one leak, so a second copy is new."""
        self._unclaimed[_key(leak)] -= 1
        return self._unclaimed[_key(leak)] >= 0

    def unclaimed(self) -> Iterator[BaselineEntry]:
        return (entry for entry in self._entries if self.claim(entry))


def entry_for(finding: Finding, excerpts: Mapping[Place, Excerpt]) -> BaselineEntry:
    place = finding.place
    folder = os.path.dirname(place.path)
    callers = [f"{relative(call.path, folder)}\0{excerpts[call].anchor}" for call in finding.calls]
    identity = digest("\0".join([excerpts[place].anchor, *callers]))[:16]
    source = "".join(excerpts[(*finding.calls, place)[0]].lines[:1]).strip()[:_SOURCE_CHARACTERS]
    return BaselineEntry(place.path, finding.code, identity, source)


def stale_among(unclaimed: Iterable[BaselineEntry], report: Report) -> list[BaselineEntry]:
    """The entries that this run proves to be gone. It says nothing of other files and rules."""
    unread = {problem.path for problem in report.problems if problem.whole_file}
    return [
        entry
        for entry in unclaimed
        if not os.path.lexists(entry.path)
        or (entry.code in report.files.get(entry.path, ()) and entry.path not in unread)
    ]


def read_baseline(path: str) -> Baseline:
    try:
        document = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise UsageError(f"{relative(path)}: no such baseline; create it with --write-baseline") from None
    except OSError as error:
        raise UsageError(f"{relative(path)}: cannot read the baseline ({error.strerror})") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{relative(path)}: not a baseline, as it is not valid JSON ({error})") from None
    try:
        if document["version"] != VERSION:
            raise UsageError(
                f"{relative(path)}: the baseline has version {document['version']}, "
                f"and this leaklint reads version {VERSION}"
            )
        return Baseline([_read_entry(fields, os.path.dirname(path)) for fields in document["leaks"]])
    except (KeyError, TypeError):
        raise UsageError(f"{relative(path)}: not a baseline that --write-baseline wrote") from None


def update_baseline(path: str, report: Report) -> int:
    """Record the report's leaks, drop stale entries and keep all others. Return the number of entries."""
    is_new = not os.path.exists(path) or os.path.getsize(path) == 0
    old = Baseline(()) if is_new else read_baseline(path)
    for leak in report.leaks:
        old.claim(leak)
    others = Counter(old.unclaimed())
    others -= Counter(stale_among(others.elements(), report))
    folder = os.path.dirname(path)
    entries = sorted(
        entry._replace(path=relative(entry.path, folder)) for entry in (*report.leaks, *others.elements())
    )
    lines = ",".join(f"\n    {json.dumps(entry._asdict())}" for entry in entries)
    try:
        os.makedirs(folder, exist_ok=True)
        write_atomically(path, f'{{\n  "version": {VERSION},\n  "leaks": [{lines}\n  ]\n}}\n'.encode())
    except OSError as error:
        raise UsageError(f"{relative(path)}: cannot write the baseline ({error.strerror})") from None
    return len(entries)


def _read_entry(fields: Any, folder: str) -> BaselineEntry:
    entry = BaselineEntry(**fields)
    if not all(isinstance(field, str) for field in entry):
        raise TypeError
    return entry._replace(path=os.path.normpath(os.path.join(folder, entry.path)))


def _key(entry: BaselineEntry) -> tuple[str, str, str]:
    return entry.path, entry.code, entry.digest
