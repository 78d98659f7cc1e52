"""The counts on the two sides of a contrast."""

from dataclasses import replace
from functools import cache

import numpy as np

from handful.core.arrays import Indices
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.tally import Figures
from handful.insight.findings.contrasts import Contrast
from handful.tables.periods import Column


class Sides:
    """Counts the two sides of any contrast of one column."""

    def __init__(self, breakdown: Breakdown, column: Column) -> None:
        self.column, self._breakdown, self._count = column, breakdown, cache(self._count_cells)

    def figures(self, contrast: Contrast) -> Figures:
        """Return the figures of two cells: the contrast's inside and its outside.

        One group has the figures of the column's own breakdown. Several periods are counted as
        one, since each alone is too thin to show how far the model falls short of a shift.
        """
        sides = np.array([contrast.inside, contrast.outside])
        if contrast.is_step and sides.sum(axis=1).min() > 1:
            cells = np.where(sides.any(axis=0), sides.argmax(axis=0), 2)
        else:
            cells = np.arange(sides.shape[1])
        present, figures = self._count(tuple(cells.tolist()))
        members = np.zeros((2, len(figures.bases)), bool)
        members[:, : len(present)] = [np.isin(present, cells[side]) for side in sides]
        return figures.merge_cells(members)

    def _count_cells(self, cells: tuple[int, ...]) -> tuple[Indices, Figures]:
        """Given each group's cell, return the cells that have rows, and their figures."""
        codes = np.array(cells)[self.column.codes]
        column = replace(self.column, codes=codes, groups=("",) * (max(cells) + 1))
        return np.unique(codes[self._breakdown.split.kept]), self._breakdown.figures([column])
