"""Symbolic lengths and positions, as linear sums of unknown non-negative numbers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple


class Size(NamedTuple):
    terms: frozenset[tuple[Hashable, float]] = frozenset()
    constant: float = 0

    @staticmethod
    def of(symbol: Hashable) -> Size:
        return Size(frozenset([(symbol, 1.0)]))

    def plus(self, other: Size) -> Size:
        if not other.terms or not self.terms:
            return Size(self.terms or other.terms, self.constant + other.constant)
        weights = dict(self.terms)
        for symbol, weight in other.terms:
            # Rounding lets 0.7 n + 0.3 n cancel against n.
            weights[symbol] = round(weights.get(symbol, 0) + weight, 9)
        return Size(frozenset(term for term in weights.items() if term[1]), self.constant + other.constant)

    def minus(self, other: Size) -> Size:
        return self.plus(other.scaled(-1))

    def scaled(self, factor: float) -> Size:
        terms = frozenset((symbol, round(weight * factor, 9)) for symbol, weight in self.terms if factor)
        return Size(terms, self.constant * factor)

    def times(self, other: Size) -> Size:
        if not other.terms:
            return self.scaled(other.constant)
        if not self.terms:
            return other.scaled(self.constant)
        return Size.of(frozenset([self, other]))

    def with_value(self, symbol: Hashable, value: Size) -> Size:
        weight = dict(self.terms).get(symbol, 0)
        return self.plus(value.minus(Size.of(symbol)).scaled(weight))

    @property
    def is_negative(self) -> bool:
        weights = [weight for _, weight in self.terms]
        return self.constant <= 0 and all(weight < 0 for weight in weights) and self != ZERO

    def at_most(self, other: Size) -> bool:
        """Whether this can be taken not to exceed `other`, given that an unknown outweighs a constant."""
        gap = other.minus(self)
        return all(weight > 0 for _, weight in gap.terms) if gap.terms else gap.constant >= 0

    def below(self, other: Size) -> bool:
        """Whether this is smaller than `other`, whatever positive values the unknowns have."""
        return self.minus(other).is_negative


ZERO = Size()
ONE = Size(constant=1)
