"""Gets each file's outcome by the cheapest route."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import cache

from leaklint.core.files import Unsaved
from leaklint.core.links import Surroundings
from leaklint.runner.cache import Cache
from leaklint.runner.outcome import Outcome, Task
from leaklint.settings import SettingsResolver

Progress = Callable[[int, int], None]
"""Takes the number of files that are done, and of all files."""

_BYTES_THAT_PAY_FOR_A_WORKER = 50_000


def run_tasks(
    paths: Mapping[str, Surroundings], resolver: SettingsResolver, unsaved: Unsaved, progress: Progress | None
) -> dict[str, Outcome]:
    options = resolver.options
    open_cache = cache(lambda folder: Cache(folder, unsaved))
    caches: dict[str, Cache] = {}
    outcomes: dict[str, Outcome] = {}
    tasks = []
    for path, surroundings in paths.items():
        settings = resolver.of_file(path)
        data_root = surroundings.root if options.read_data else None
        task = Task(path, settings.analysis, surroundings, options.shortcuts, data_root, options.fixes)
        task = task._replace(coverage=options.coverage, diagrams=options.diagrams, debug=options.debug)
        if options.cache and not options.debug and path not in unsaved:
            folder = options.cache_dir or os.path.join(settings.root or "", ".leaklint_cache")
            caches[path] = open_cache(os.path.abspath(folder))
        if path in caches and (outcome := caches[path].load(task)):
            outcomes[path] = outcome.compacted()
        else:
            tasks.append(task)
    with closing(_analyse(tasks, options.jobs, unsaved)) as analysed:
        for task, outcome in analysed:
            outcomes[task.path] = outcome.compacted()
            if task.path in caches:
                caches[task.path].store(task, outcome)
            if progress:
                progress(len(outcomes), len(paths))
    for used in set(caches.values()):
        used.trim()
    return dict(sorted(outcomes.items()))


def _analyse(tasks: list[Task], jobs: int, unsaved: Unsaved) -> Generator[tuple[Task, Outcome], None, None]:
    if not tasks:
        return
    if jobs:
        from leaklint.runner.processes.workers import in_workers

        sizes = {task.path: _size(task.path) for task in tasks}
        tasks.sort(key=lambda task: -sizes[task.path])  # so that no worker starts a long file last
        count = min(jobs, 1 + sum(sizes.values()) // _BYTES_THAT_PAY_FOR_A_WORKER)
        yield from in_workers(tasks, count, unsaved)
    else:
        from leaklint.runner.analyser import Analyser

        yield from zip(tasks, map(Analyser(unsaved), tasks), strict=True)


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
