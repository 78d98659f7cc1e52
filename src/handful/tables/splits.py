"""Splitting, filtering and weighting a sheet's rows by its other columns, for counting."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple, Self

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.notices import suppress_notices, warn
from handful.core.spelling import spelling_key
from handful.tables.clusters import cluster_codes, is_cluster
from handful.tables.columns import matches
from handful.tables.names import BATCH, ROW, name_key
from handful.tables.nested import with_path
from handful.tables.own_columns import our_places
from handful.tables.periods import (
    BLANK,
    FOR_COUNTS,
    Column,
    UsualPeriods,
    cell_texts,
    group_cells,
    group_texts,
    period_named,
)
from handful.tables.roles import FEW_VALUES, Profile, Role, profiles_of
from handful.tables.scores import Ends, Score, main_score, read_score
from handful.tables.table import Table

Where = Mapping[str, Any]  # maps each column's name to a value, or to a list of values
_UNEVEN = 5  # weights get a warning if they shrink the effective sample by this factor
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


class Filter(NamedTuple):
    """A condition that keeps the rows in some groups of one column."""

    column: Column
    # [G]: whether each of the column's groups is kept.
    wanted: Mask
    values: Sequence[str]  # the wanted values, as the column spells them

    def __str__(self) -> str:
        verb = "includes" if self.column.ticks.keys() >= {*self.values} else "is"
        return f"{self.column.name} {verb} {' or '.join(self.values)}"


@dataclass(frozen=True)
class Split:
    """How the T rows of a sheet are grouped, filtered, weighted and clustered."""

    by: tuple[Column, ...]
    filters: tuple[Filter, ...]
    weights: Floats  # [T]
    weight: str | None  # the name of the column of weights
    is_asked: bool = True  # whether the user named the columns `by`
    score: Score | None = None
    cluster: str | None = None  # the column that says which rows belong together
    cluster_codes: Indices | None = None  # [T]

    @property
    def units(self) -> Indices:
        """Return each row's cluster, shape [T]. Without clusters, each row is its own."""
        return np.arange(len(self.weights)) if self.cluster_codes is None else self.cluster_codes

    @cached_property
    def kept(self) -> Mask:
        """Return whether each row passes the filters and has a positive weight, shape [T]."""
        passes = (each.wanted[each.column.codes] for each in self.filters)
        return np.asarray(np.all([self.weights > 0, *passes], axis=0))

    def select(self, rows: Sequence[int]) -> Self:
        return replace(
            self,
            by=tuple(column.select(rows) for column in self.by),
            filters=tuple(f._replace(column=f.column.select(rows)) for f in self.filters),
            weights=self.weights[rows],
            score=self.score and self.score.select(rows),
            cluster_codes=None if self.cluster_codes is None else self.cluster_codes[rows],
        )


@dataclass(frozen=True)
class Columns:
    """The columns of a table by which its rows can be split.

    `batches` names the import that each row came in. `taken` names the columns of texts and of
    labels, and `typed` those in which people have typed the labels that are counted.
    """

    table: Table
    batches: Sequence[str] = ()
    taken: Collection[str] = ()
    typed: Collection[str] = ()
    text_columns: Sequence[str] = ()
    chosen_roles: Mapping[str, Role] = field(default_factory=dict)
    day_first: bool | None = None  # the default for calls that pass None

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Map each of the user's other columns to its role."""
        return {
            profile.name: profile.role for profile in self._other_profiles if profile.name.strip()
        }

    @cached_property
    def main_score(self) -> str | None:
        return main_score(self._other_profiles)

    @cached_property
    def question(self) -> str | None:
        """Return the column that says which open question each row answers, if there is one."""
        return next((profile.name for profile in self._other_profiles if profile.is_question), None)

    @cached_property
    def groupings(self) -> list[Column]:
        """Return each column that divides the rows into a few groups."""
        names = (profile.name for profile in self._other_profiles if profile.role == "group")
        columns = (group_texts(name, cell_texts(self.cells(name, "by"))) for name in names)
        return [column for column in columns if 1 < len(column.groups) <= FEW_VALUES]

    @cached_property
    def _other_profiles(self) -> list[Profile]:
        """Profile the columns that hold neither texts nor labels, and are not Handful's own."""
        ours, profiles = our_places(self.table), profiles_of(self.table, self.chosen_roles)
        return [each for each in profiles if each.place not in ours and each.name not in self.taken]

    def with_score(self, split: Split, name: str | None, ends: Ends | None) -> Split:
        """Add the score in the column `name`. If that is None, take one that is plainly a score."""
        column = self.main_score if name is None else name
        if not column:
            if ends is not None:
                raise HandfulError(
                    f"{option('scale')} needs a score. Name it with {option('score')}."
                )
            return split
        try:
            score = read_score(column, cell_texts(self.cells(column, "score")), ends)
            score.require_usable(split.kept)
        except HandfulError:
            if name is not None or ends is not None:
                raise
            return split
        return replace(split, score=score)

    def with_clusters(self, split: Split, name: str | None) -> Split:
        """Add the clusters of the column `name`. If that is None, the column is inferred."""
        is_asked = name is not None
        if name is None:
            name = self._likely_cluster_column()
        if not name:
            return split
        codes = cluster_codes(cell_texts(self.cells(name, "cluster")))
        units = len(np.unique(codes[split.kept]))
        if units == split.kept.sum():
            return split
        if units < 2 and is_asked:
            raise HandfulError(
                f"These rows all have the same {quoted(name)}. With {option('cluster')}, name a "
                "column that tells units such as respondents apart."
            )
        return replace(split, cluster=name, cluster_codes=codes) if units > 1 else split

    def _likely_cluster_column(self) -> str:
        """Return the column that shows the most clusters, or "" if none shows any."""
        other_roles = ("text", "date", "score", "question", "ticks")
        cells = {
            profile.name: cell_texts(self.cells(profile.name, "cluster"))
            for profile in self._other_profiles
            if profile.name and profile.chosen != "ignored" and profile.role not in other_roles
        }
        candidates = (name for name in cells if is_cluster(name, cells[name]))
        return max(candidates, key=lambda name: len({*cells[name]}), default="")

    def split(
        self,
        by: Sequence[str],
        where: Where,
        weight: str | None,
        per: str | None,
        day_first: bool | None,
        usual: UsualPeriods = FOR_COUNTS,
    ) -> Split:
        """Group the rows `by` these columns, filter them by `where`, and weight them."""
        if per and not by:
            raise HandfulError(
                f"{option('per')} needs a column of dates. Name it with {option('by')}."
            )
        if not isinstance(where, Mapping):
            raise HandfulError('where maps each column to a value, as in {"team": "north"}.')
        typed = {*map(name_key, self.typed)}
        day_first = self.day_first if day_first is None else day_first
        for name in (name for name in (*by, *where) if name_key(name) in typed):
            warn(
                f"{quoted(name)} holds only the labels that people typed, and not the model's. "
                "Figures for its values say little of the other rows."
            )
        columns = self.group_columns([*dict.fromkeys(by)], per, day_first, usual)
        filters = tuple(self._filter(name, values, day_first) for name, values in where.items())
        split = Split(columns, filters, np.ones(self.table.size), None)
        if filters and not split.kept.any():
            raise HandfulError(
                f"There is no row where {' and '.join(map(str, filters))}. Leave out one "
                f"{option('where')}."
            )
        if weight is None:
            return split
        return replace(split, weights=self._weights(weight, split.kept), weight=weight)

    def group_columns(
        self, names: Sequence[str], per: str | None, day_first: bool | None, usual: UsualPeriods
    ) -> tuple[Column, ...]:
        """Group the rows by each column. Among several, `per` applies to those that hold dates."""

        def group(name: str, period: str | None) -> Column:
            if self.is_batch(name) and not period:
                values = [text or BLANK for text in cell_texts(self.cells(name, "by"))]
                return Column.of(name, values, dict.fromkeys(values), in_time=True)
            if self.chosen_roles.get(name) == "group" and not period:
                return group_texts(name, cell_texts(self.cells(name, "by")))
            return group_cells(name, self.cells(name, "by"), period, day_first, usual)

        dated = [*names]
        if per and len(names) > 1:
            with suppress_notices():
                dated = [
                    name for name in names if not self.is_batch(name) and group(name, None).in_time
                ]
        return tuple(group(name, per if name in (dated or names[:1]) else None) for name in names)

    def is_batch(self, name: str) -> bool:
        """Return whether `name` means each row's import, and not a user's own column "batch"."""
        if name_key(name).removeprefix("handful ") != BATCH:
            return False
        return ROW in self.table.columns if matches(self.table, name) else bool(self.batches)

    def cells(self, name: str, flag: str) -> Sequence[Any]:
        """Return the cells of a column. If there is none, the error points to the option `flag`."""
        table = self.table if matches(self.table, name) else with_path(self.table, name)
        if matching := matches(table, name):
            return _cells_with_options(table, table.columns.index(matching[0]))
        for heading in table.subheadings:  # A survey tool may put the question's wording there.
            if name_key(name) in (keys := [*map(name_key, heading)]):
                return [row.cells[keys.index(name_key(name))] for row in table.rows]
        if self.is_batch(name):
            return self.batches
        raise HandfulError(
            f"{table.name} has no column {quoted(name)} (found: {listed(table.columns, 20)}). Name "
            f"one with {option(flag)}."
        )

    def _filter(self, name: str, given: Any, day_first: bool | None) -> Filter:
        """Build the filter for one column. A value may also name a period, such as 2026-03."""
        cells = self.cells(name, "where")
        values = cell_texts(given if isinstance(given, list | tuple | set) else [given])
        # A datetime at midnight stands for its whole day.
        values = [value.removesuffix(" 00:00:00") for value in values]
        keys = [spelling_key(value or BLANK) for value in values]
        column = group_texts(name, cell_texts(cells))
        periods = {*map(period_named, values)}
        if len(periods) == 1 and None not in periods:
            try:
                column = group_cells(name, cells, periods.pop(), day_first)
            except HandfulError:  # they are no dates, or could be read in two ways
                if not {*keys} <= _value_keys(column) and group_cells(name, cells).in_time:
                    raise
        present = _value_keys(column)
        if missing := [
            value for value, key in zip(values, keys, strict=True) if key not in present
        ]:
            raise HandfulError(
                f"No row has {quoted(missing[0])} under {quoted(name)} (found: "
                f"{listed(map(quoted, column.ticks or column.groups))}). Give {option('where')} "
                "one of those."
            )
        places = {group: [at] for at, group in enumerate(column.groups)} | {**column.ticks}
        named = [value for value in places if spelling_key(value) in keys]
        wanted = np.isin(
            np.arange(len(column.groups)), [at for value in named for at in places[value]]
        )
        return Filter(column, wanted, named)

    def _weights(self, name: str, kept: Mask) -> Floats:
        """Read each row's weight. Only the rows that are `kept` must have a valid one."""
        texts = cell_texts(self.cells(name, "weight"))
        commas = [text for text in texts if "," in text]
        are_thousands = not self.table.decimal_comma and all(map(_THOUSANDS.fullmatch, commas))
        if (
            commas
            and are_thousands
            and all(text.count(",") + text.count(".") == 1 for text in commas)
        ):
            raise HandfulError(
                f"In weights such as {commas[0]}, the comma could mark thousands or decimals. "
                "Save them without it, or with a point."
            )
        weights = np.full(len(texts), np.nan)
        for at, text in enumerate(texts):
            with suppress(ValueError):
                weights[at] = float(text.replace(",", "" if are_thousands else "."))
        valid = (weights >= 0) & (weights < 1e15)
        if (bad := np.flatnonzero(kept & ~valid)).size:
            number = [row.number for row in self.table.rows][bad[0]]
            raise HandfulError(
                f"{self.table.name}, row {number}: the weight under {quoted(name)} is "
                f"{quoted(texts[bad[0]]) if texts[bad[0]] else 'empty'}. Give each row a number, 0 "
                "or more."
            )
        weights = np.where(valid, weights, 0.0)
        if not weights[kept].any():
            raise HandfulError(f"Every weight under {quoted(name)} is 0. Name another column.")
        effective_size = weights[kept].sum() ** 2 / (weights[kept] ** 2).sum()
        if effective_size < kept.sum() / _UNEVEN:
            warn(
                f"The weights under {quoted(name)} are so uneven that {kept.sum():,} rows are "
                f"worth {effective_size:,.0f}. The largest is {weights[kept].max():g}: is it "
                "mistyped?"
            )
        return weights


def _cells_with_options(table: Table, place: int) -> list[Any]:
    """Return a column's cells, joined with those of any unnamed option columns that follow it.

    Some survey tools give each option of a question a column, and name only the first of them.
    """
    unnamed = takewhile(lambda name: not name.strip(), table.columns[place + 1 :])
    end = place + 1 + len([*unnamed])
    if end > place + 1:
        options = [cell_texts(row.cells[place:end]) for row in table.rows]
        values = [{*column} - {""} for column in zip(*options, strict=True)]
        if len(values[0]) <= 1 and any(len(each) == 1 for each in values[1:]):
            return [[*filter(None, ticked)] or None for ticked in options]
    return [row.cells[place] for row in table.rows]


def _value_keys(column: Column) -> set[str]:
    return {*map(spelling_key, [*column.groups, *column.ticks])}
