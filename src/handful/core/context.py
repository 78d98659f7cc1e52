"""The columns beside a text, such as a rating or the question asked, and their logits."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from handful.core.arrays import Floats, Indices
from handful.core.numbers import read_number

Context = tuple[str, ...]  # A row's cell in each context column, or empty if they are unknown.
Key = TypeVar("Key")

# A value that is rarer than this teaches nothing, and might name a person.
_FEWEST_ROWS = 3
# A column with more distinct numbers than this is cut into so many ranges.
_MOST_NUMBERS, _RANGES = 12, 8


@dataclass(frozen=True)
class Levels:
    """The values that one column is known to take, or the ranges of its numbers."""

    values: Sequence[str] = ()
    edges: Sequence[float] = ()

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Levels":
        """Find a column's levels: quantiles if it holds many numbers, or else its usual values."""
        counts = Counter(filter(None, map(_spelling, cells)))
        numbers = [n for n in map(read_number, counts.elements()) if n is not None]
        if len({*numbers}) > _MOST_NUMBERS and len(numbers) > counts.total() / 2:
            edges = np.quantile(numbers, np.arange(1, _RANGES) / _RANGES, method="lower")
            return cls(edges=np.unique(edges).tolist())
        return cls(sorted(value for value, count in counts.items() if count >= _FEWEST_ROWS))

    def __len__(self) -> int:
        return len(self.edges) + 1 if self.edges else len(self.values)

    def codes(self, cells: Sequence[str]) -> Indices:
        """Number each cell's level from 1. A missing or unseen value gets 0."""
        places = {value: at for at, value in enumerate(self.values, 1)}

        def code(cell: str) -> int:
            if self.edges and (number := read_number(cell)) is not None:
                return 1 + int(np.searchsorted(self.edges, number))
            return places.get(_spelling(cell), 0)

        code_of = {cell: code(cell) for cell in {*cells}}
        return np.array([code_of[cell] for cell in cells], int)


@dataclass(frozen=True)
class ContextScorer:
    """A table of logits for each context column.

    A row's logits are the sum, over the columns, of the table's row for its cell's level.
    """

    levels: Sequence[Levels]
    tables: Sequence[Floats]  # [1 + levels, N] each, with a first row of zeros.

    def logits(self, contexts: Sequence[Context]) -> Floats:
        columns = zip(self.levels, self.tables, by_column(contexts, len(self.levels)), strict=True)
        logits: Floats = np.sum([table[levels.codes(cells)] for levels, table, cells in columns], 0)
        return logits

    def scaled(self, scale: float) -> "ContextScorer":
        return ContextScorer(self.levels, [scale * table for table in self.tables])


def select(contexts: Sequence[Context], rows: Iterable[int]) -> list[Context]:
    """Return these rows' contexts, or an empty list if no row has a context."""
    return [contexts[row] for row in rows] if len(contexts) else []


def gather_contexts(rows: Iterable[tuple[Key, Context]]) -> dict[Key, list[Context]]:
    """Gather the contexts of each key's rows, in an order that sorting a sheet cannot change."""
    gathered: dict[Key, list[Context]] = {}
    for key, context in sorted((row for row in rows if any(row[1])), key=lambda row: row[1]):
        gathered.setdefault(key, []).append(context)
    return gathered


def are_alike(one: Context, other: Context) -> bool:
    return [*map(_spelling, one)] == [*map(_spelling, other)]


def by_column(contexts: Sequence[Context], count: int) -> list[list[str]]:
    """Return the cells of each of `count` columns, with "" where a row has no context."""
    return [
        [context[at] if at < len(context) else "" for context in contexts] for at in range(count)
    ]


def _spelling(cell: str) -> str:
    """Return one spelling for a value, however it was written: 5, "5.0" and " 5" are equal."""
    number = read_number(cell)
    return " ".join(cell.casefold().split()) if number is None else f"{number:.15g}"
