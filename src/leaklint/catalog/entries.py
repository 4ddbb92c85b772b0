"""The form of a catalogue entry, for the shipped files and for users' settings alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any


class CatalogError(ValueError):
    """An entry is malformed. The message is written for users."""


BEHAVIOURS = frozenset(
    """
    accessor aggregate alias among append apply backward blank blur build bundled-data by-period callback
    carry clone column columns combine concat copy cross-validation cut dataset dataset-method date describe
    dict distinct drop dummies entries explode extend extreme fill filter find-item fit fit-predict
    fit-transform folder folds gaps generated get-attribute group has-attribute ignore index insert
    labelled-data learn-and-apply list load look-up loss map member-of merge metric mix model namespace
    network next none nonzero objective over own-estimate paired partial passes path pipe pipeline pivot
    pivot-table plain pop pop-item positions predict query random random-split record reindex remove rename
    repeat resample resampler reset-index restore rows same sample save score score-model search
    search-result sections select self set-index set-params setting shape shift shuffle side-by-side size
    slice snapshot sort sorted source split split-data splitter statistic step step-of subset sweep take
    test tool train trainer transform transformer transpose where window windows with-columns zip
    """.split()  # noqa: SIM905
)

_FLAGS = """
    accumulates bounds by_index by_position continues correlation counts crossed curve dataset deduplicates
    duck extreme flat_rows from_end in_place keeps_row many names_label needs_count negated on_columns
    on_fitted_rows only_grouped per_row picks predictive returns_history summary time whole whole_by_default
    with_parameter with_positions
    """.split()  # noqa: SIM905

FACTS: Mapping[str, type | tuple[str, ...]] = {
    "learns": ("nothing", "categories", "features", "labels"),
    "unless": dict,
    "columns": ("kept", "selected", "mixed"),
    "order": ("random", "folds", "time", "group", "unknown"),
    "shape": ("frame", "series", "array", "index"),
    "use": ("fill", "scale", "bin", "feature"),
    "copies": ("adds", "cleans", "drops"),
    "stops_on": ("last", "all"),
    **dict.fromkeys(("method", "model", "module", "needs", "operator", "protocol"), str),
    **dict.fromkeys(_FLAGS, bool),
}
"""The facts that an entry can state, each with its type or its choices."""

_STRUCTURE: Mapping[str, type | tuple[str, ...]] = {
    "names": list,
    "does": tuple(sorted(BEHAVIOURS)),
    "of": str,
    "params": list,
    "roles": dict,
    "defaults": dict,
}


@dataclass(frozen=True, eq=False)
class Entry:
    does: str
    params: tuple[str, ...]
    """The library's own names for the leading parameters, in order. A name with `*` takes the rest."""
    role_of: Mapping[str, str]
    """The role of each parameter whose name is not its role."""
    defaults: Mapping[str, Any]
    facts: Mapping[str, Any]

    def role(self, parameter: str) -> str:
        return self.role_of.get(parameter, parameter)


def read_entry(table: Mapping[str, Any], shared_roles: Mapping[str, Sequence[str]]) -> Entry:
    _check(table)
    roles = [*shared_roles.items(), *table.get("roles", {}).items()]
    return Entry(
        does=table["does"],
        params=tuple(table.get("params", ())),
        role_of={parameter: role for role, parameters in roles for parameter in parameters},
        defaults=table.get("defaults", {}),
        facts={key: value for key, value in table.items() if key in FACTS},
    )


def _check(table: Mapping[str, Any]) -> None:
    where = f"catalog entry {table['names']!r}" if "names" in table else "a catalog entry"
    for key in ("names", "does"):
        if key not in table:
            raise CatalogError(f"{where} has no `{key}`")
    for key, value in table.items():
        expected = _STRUCTURE.get(key) or FACTS.get(key)
        if expected is None:
            raise CatalogError(f"{where}: unknown key `{key}`{_suggestion(key, [*_STRUCTURE, *FACTS])}")
        if isinstance(expected, tuple):
            if value not in expected:
                raise CatalogError(f"{where}: `{key}` cannot be {value!r}{_suggestion(str(value), expected)}")
        elif not isinstance(value, expected):
            kind = {list: "a list", dict: "a table", str: "a string", bool: "true or false"}[expected]
            raise CatalogError(f"{where}: `{key}` must be {kind}")
    for names in (table["names"], table.get("params", []), *table.get("roles", {}).values()):
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise CatalogError(f"{where}: `names`, `params` and each of `roles` must be lists of strings")


def _suggestion(word: str, choices: Iterable[str]) -> str:
    nearest = get_close_matches(word, list(choices), n=1, cutoff=0.4)
    return f"; did you mean `{nearest[0]}`?" if nearest else ""
