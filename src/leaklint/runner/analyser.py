"""Takes one file from its bytes to its outcome."""

from __future__ import annotations

import gc
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from leaklint.catalog import Catalog
from leaklint.core.errors import UnreadableError
from leaklint.core.files import Unsaved, digest, exists, read_code
from leaklint.core.findings import FileAnalysis, Problem
from leaklint.fixes.checking import checked
from leaklint.runner.deep_stack import on_deep_stack
from leaklint.runner.excerpts import excerpt, located
from leaklint.runner.outcome import ABSENT, Outcome, Task, failure
from leaklint.runner.relevance import passed_over
from leaklint.runner.suppressions import Suppression, read_suppressions
from leaklint.sources import Source, source_from
from leaklint.sources.project import Project
from leaklint.sources.reading import refused

if TYPE_CHECKING:
    from leaklint.read_data import DataFiles

_REMEMBERED_MODULES = 256


class Analyser:
    """Serves one run, during which files are taken not to change."""

    def __init__(self, unsaved: Unsaved) -> None:
        self._unsaved = unsaved
        # Many files import the same helpers, and a source that is kept is parsed once.
        self._read_module = lru_cache(_REMEMBERED_MODULES)(self._read)

    def __call__(self, task: Task) -> Outcome:
        collecting = gc.isenabled()
        gc.disable()  # it would walk each growing tree again and again
        log: list[str] = []
        try:
            outcome = on_deep_stack(lambda: self._outcome(task, log))
        except MemoryError:
            outcome = failure(task.path, "out of memory")
        except Exception as error:
            cause = f"internal error ({type(error).__name__}: {error}), which --debug shows in full"
            outcome = failure(task.path, cause)
            log += traceback.format_exc().splitlines()
        finally:
            if collecting:
                gc.enable()
        return outcome._replace(debug="\n".join(log)) if task.debug else outcome

    def _outcome(self, task: Task, log: list[str]) -> Outcome:
        read = {task.path: self._read(task.path, task.shortcuts)}
        absent: set[str] = set()

        def read_module(path: Path) -> Source | None:
            name = str(path)
            if name not in read:
                if not exists(name, self._unsaved):
                    absent.add(name)
                    return None
                read[name] = self._read_module(name, task.shortcuts)
            return read[name][0]

        data = _data_files(task) if read[task.path][0].cells else None
        analysis = _analyse(read[task.path][0], task, read_module, data, log)
        if task.fixes:
            unfixing = task._replace(fixes=False, ways=False, debug=False)
            analysis = checked(
                analysis,
                read[task.path][0],
                lambda it: _analyse(it, unfixing, read_module, _data_files(task), log),
            )
        comments = [item for source, _ in read.values() for item in read_suppressions(source)]
        suppressions = tuple(item for item in comments if isinstance(item, Suppression))
        problems = (*analysis.problems, *(item for item in comments if isinstance(item, Problem)))
        places = analysis.places | {suppression.place for suppression in suppressions}
        inputs = {path: state or "unreadable" for path, (_, state) in read.items()}
        return Outcome(
            replace(
                analysis, problems=tuple(located(read[problem.path][0], problem) for problem in problems)
            ),
            suppressions,
            {place: excerpt(read[place.path][0], place) for place in places},
            inputs | dict.fromkeys(absent, ABSENT),
            repeatable=all(state for _, state in read.values()) and (data is None or data.repeatable),
            data_stamps=data.stamps if data else {},
        )

    def _read(self, path: str, shortcuts: bool) -> tuple[Source, str | None]:
        """The source, and the digest of the very bytes that it came from."""
        try:
            content = read_code(path, self._unsaved)
        except UnreadableError as error:
            return refused(path, error), None
        return replace(source_from(content, path), parse_all=not shortcuts), digest(content)


def _data_files(task: Task) -> DataFiles | None:
    if task.data_root is None:
        return None
    from leaklint.read_data import DataFiles

    return DataFiles(task.path, task.data_root)


def _analyse(
    source: Source,
    task: Task,
    read_module: Callable[[Path], Source | None],
    data: DataFiles | None,
    log: list[str],
) -> FileAnalysis:
    if not source.cells:
        return FileAnalysis(problems=source.problems)
    project = Project(
        read_module, task.settings.source_roots, Catalog(task.settings.catalog), task.surroundings
    )
    if links := passed_over(source, project, shortcuts=task.shortcuts):
        return FileAnalysis(links=links)
    from leaklint.runner.analysis import analyse
    from leaklint.runner.record_dump import dump_record

    return analyse(
        source,
        project=project,
        time_columns=task.settings.time_columns,
        group_columns=task.settings.group_columns,
        unlabelled_held_out=task.settings.unlabelled_held_out,
        data=data,
        fixes=task.fixes,
        ways=task.ways,
        watch=(lambda study: log.extend(dump_record(study))) if task.debug else None,
    )
