"""Analyses the files that were asked for as parts of their project.

Each file is first analysed by itself. That shows its links: what it imports, reads and writes. A file
whose links lead to more than it saw is analysed again, and is told so in its surroundings.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from leaklint.core.files import Unsaved
from leaklint.core.findings import Problem
from leaklint.core.links import Links, Surroundings
from leaklint.runner.discovery.importers import Importers
from leaklint.runner.discovery.imports import leading_to_models
from leaklint.runner.discovery.listing import Listing
from leaklint.runner.outcome import Outcome
from leaklint.settings import SettingsResolver

Analyse = Callable[[Mapping[str, Surroundings]], Mapping[str, Outcome]]


def analyse_project(
    files: Collection[str], named: Iterable[str], resolver: SettingsResolver, unsaved: Unsaved, run: Analyse
) -> dict[str, Outcome]:
    """The outcomes of the files, and of the others that bear on them. `named` is what the user named."""
    listing = Listing(files, named, resolver, unsaved)
    rounds = _Rounds(listing, run)
    rounds.add([*files, *Importers(listing).of(files)])
    return rounds.finished()


class _Rounds:
    def __init__(self, listing: Listing, run: Analyse) -> None:
        self._listing = listing
        self._run = run
        self._told: dict[str, Surroundings] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._problems: dict[str, list[Problem]] = {}

    @property
    def links(self) -> dict[str, Links]:
        return {path: outcome.analysis.links for path, outcome in self._outcomes.items()}

    def add(self, files: Collection[str]) -> None:
        """Analyse more files, with all that they import."""
        self._tell({path: Surroundings(self._listing.root_of(path)) for path in files})
        leading = leading_to_models(self.links)
        self._tell({path: self._told[path]._replace(imports_models=True) for path in sorted(leading)})
        self._find_packages({path: its for path, its in self.links.items() if its.unknown_imports})

    def _find_packages(self, links: Mapping[str, Links]) -> None:
        packages = self._listing.packages_around(links)
        told = {}
        for path, its in links.items():
            roots, self._problems[path] = packages.place(its.unknown_imports, self._told[path].root)
            if roots and not self._told[path].import_roots:
                told[path] = self._told[path]._replace(import_roots=roots)
        self._tell(told)

    def _tell(self, surroundings: Mapping[str, Surroundings]) -> None:
        if surroundings:
            self._told.update(surroundings)
            self._outcomes.update(self._run(surroundings))

    def finished(self) -> dict[str, Outcome]:
        outcomes = dict(sorted(self._outcomes.items()))
        for path, problems in self._problems.items():
            analysis = outcomes[path].analysis
            analysis = replace(analysis, problems=(*analysis.problems, *problems))
            outcomes[path] = outcomes[path]._replace(analysis=analysis)
        return outcomes
