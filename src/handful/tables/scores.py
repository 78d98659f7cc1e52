"""Reading a column of scores, such as stars or a recommendation from 0 to 10, as numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.numbers import read_number
from handful.tables.names import SCORE_WORDS, name_key
from handful.tables.roles import Profile
from handful.tables.scales import read_scale

# A scale's ends are its worst and then its best score, as two numbers or as a text such as "5-1".
Ends = Sequence[float] | str
FEWEST_SCORES = 30
_ENDS = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|\.\.|,|:)\s*(-?\d+(?:\.\d+)?)\s*")
_RECOMMENDING = re.compile(r"\b(nps|ltr)\b|promoter|recomm|empfehl|recomend|aanbevel")
_OVERALL = re.compile(r"overall|\bnps\b|recomm|^(score|rating|stars?|csat)$")
_MOSTLY = 0.6  # the share of the numbers that must lie on a scale
_COMMON = 0.1  # 11 is a score, and no code, if more than this share of the numbers are 11


@dataclass(frozen=True)
class Score:
    """A column of scores, with the ends of its scale."""

    name: str
    cells: Sequence[str]
    numbers: Floats  # [T]: NaN where a cell has none
    low: float
    high: float
    # if None, it is inferred later from the texts.
    lower_is_better: bool | None = None
    has_stated_ends: bool = False

    @property
    def values(self) -> Floats:
        """Return each row's score, shape [T], with NaN where it has none on the scale."""
        is_on_scale = (self.numbers >= self.low) & (self.numbers <= self.high)
        return np.where(is_on_scale, self.numbers, np.nan)

    @property
    def is_nps(self) -> bool:
        return (self.low, self.high) == (0, 10) and not self.lower_is_better

    def codes(self, rows: Mask) -> Counter[str]:
        """Count the values of these rows that are not on the scale, such as 99 or "Don't know"."""
        places = np.flatnonzero(rows & np.isnan(self.values)).tolist()
        return Counter(filter(None, (self.cells[place] for place in places)))

    def select(self, rows: Sequence[int]) -> Self:
        return replace(self, cells=[self.cells[row] for row in rows], numbers=self.numbers[rows])

    def require_usable(self, rows: Mask) -> None:
        """Refuse a column in which these rows have too few scores, or all the same one."""
        values = self.values[rows & ~np.isnan(self.values)]
        fix = f"Name another column with {option('score')}, or give {option('score', '')}."
        if len(values) < FEWEST_SCORES:
            raise HandfulError(
                f"Only {len(values):,} of these rows have a score from {self.low:g} to "
                f"{self.high:g} under {quoted(self.name)}, and it takes {FEWEST_SCORES}. {fix}"
            )
        if not np.ptp(values):
            raise HandfulError(
                f"Every score under {quoted(self.name)} is {values[0]:g}, so nothing can explain "
                f"it. {fix}"
            )


def read_score(name: str, cells: Sequence[str], ends: Ends | None = None) -> Score:
    """Read a column's cells as scores. Unless the scale's `ends` are given, they are inferred."""
    rows_by_value = Counter(filter(None, cells))
    if not (scale := read_scale(rows_by_value)):
        examples = listed((quoted(value, 20) for value, _ in rows_by_value.most_common(3)), 3)
        raise HandfulError(
            f"{quoted(name)} holds no scores (found: {examples or 'only empty cells'}). With "
            f"{option('score')}, name a column of numbers, stars or words such as Agree."
        )
    numbers = np.array([scale.numbers.get(cell, np.nan) for cell in cells], float)
    if ends is not None:
        worst, best = _read_ends(ends)
        return Score(name, cells, numbers, min(worst, best), max(worst, best), best < worst, True)
    low, high = _likely_ends(numbers[~np.isnan(numbers)], scale.top)
    if 7 < high <= 10 and low >= 0 and _RECOMMENDING.search(name_key(name)):
        low, high = 0, 10
    return Score(name, cells, numbers, low, high)


def main_score(profiles: Sequence[Profile]) -> str | None:
    """Return the name of the only column of scores or, among several, of the overall one."""
    chosen = [profile.name for profile in profiles if profile.chosen == "score"]
    names = chosen or [each.name for each in profiles if each.is_score and _is_rating(each)]
    if len(names) == 1:
        return names[0]
    overall = [name for name in names if _OVERALL.search(name_key(name))]
    if len(overall) == 1:
        return overall[0]
    return chosen[0] if chosen else None


def _is_rating(profile: Profile) -> bool:
    """Return whether a scale rates something, as opposed to saying how often one visits, say."""
    has_stars = any(re.search(r"[★⭐/]|stars?\b", value) for value in profile.values)
    return has_stars or bool(SCORE_WORDS.search(name_key(profile.name)))


def _read_ends(ends: Ends) -> tuple[float, float]:
    written = ends if isinstance(ends, str) else " to ".join(map(str, ends))
    if not (match := _ENDS.fullmatch(written)) or float(match[1]) == float(match[2]):
        raise HandfulError(
            f"The scale is {quoted(written)}. Give the worst score and then the best, as in "
            f"{option('scale', '0-10')} or {option('scale', '5-1')}."
        )
    return float(match[1]), float(match[2])


def _likely_ends(numbers: Floats, top: float | None) -> tuple[float, float]:
    """Infer a scale's lowest and highest scores, ignoring codes for no answer such as -1 or 99."""
    is_small = np.abs(numbers) <= 10
    has_middling = ((numbers > 12) & (numbers < 76)).mean() > 0.01
    if top or is_small.mean() < _MOSTLY or has_middling:
        kept = numbers[(numbers >= 0) & (numbers <= (top or 776))]
        kept = kept if len(kept) >= _MOSTLY * len(numbers) else numbers
        return float(kept.min()), float(top or kept.max())
    kept = numbers[is_small | ((numbers == 11) & ((numbers == 11).mean() > _COMMON))]
    values = {*kept.tolist()}
    if max(values) >= 0:
        is_symmetric = {0, -max(values)} <= values  # as on a scale from -2 to 2
        is_symmetric &= all(-value in values for value in values if value > 0)
        kept = kept[kept >= (-max(values) if is_symmetric else 0)]
    for usual_top, codes in ((5, {8, 9}), (7, {9})):
        if {value for value in values if value > usual_top} <= codes and usual_top - 1 in values:
            kept = kept[kept <= usual_top]
    low, high = float(kept.min()), float(kept.max())
    if high > 10:
        return low, high
    return min(low, 1), 10 if 7 < high < 10 else high


def numbers_of(values: Sequence[str]) -> Mapping[str, float]:
    """Return those of a column's values that are plain numbers, of any size."""
    plain = (value for value in values if re.fullmatch(r"-?\d[\d.,]{0,24}", value))
    return {value: number for value in plain if (number := read_number(value)) is not None}
