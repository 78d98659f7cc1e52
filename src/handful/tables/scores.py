"""A column of scores, such as stars or a recommendation from 0 to 10, as numbers on a scale."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.errors import HandfulError, listed, option, quoted
from handful.tables.names import SCORE_WORDS, name_key
from handful.tables.roles import Profile
from handful.tables.scales import read_scale

# The worst score and then the best, as two numbers or as in "5-1".
Ends = Sequence[float] | str
FEWEST_SCORES = 30
_ENDS = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|\.\.|,|:)\s*(-?\d+(?:\.\d+)?)\s*")
_RECOMMENDING = re.compile(r"\b(nps|ltr)\b|promoter|recomm|empfehl|recomend|aanbevel")
_OVERALL = re.compile(r"overall|\bnps\b|recomm|^(score|rating|stars?|csat)$")
_MOSTLY, _COMMON = 0.6, 0.1  # shares of the scores


@dataclass(frozen=True)
class Score:
    name: str
    cells: Sequence[str]
    numbers: Floats  # [T]: NaN where a cell has none
    low: float
    high: float
    lower_is_better: bool | None = None  # unless the user has said, the texts will show
    has_stated_ends: bool = False

    @property
    def values(self) -> Floats:
        """[T]: NaN where a row has no score on the scale."""
        is_on_scale = (self.numbers >= self.low) & (self.numbers <= self.high)
        return np.where(is_on_scale, self.numbers, np.nan)

    @property
    def is_nps(self) -> bool:
        return (self.low, self.high) == (0, 10) and not self.lower_is_better

    def codes(self, rows: Mask) -> Counter[str]:
        """Count the cells of these rows that are filled, and not on the scale."""
        places = np.flatnonzero(rows & np.isnan(self.values)).tolist()
        return Counter(filter(None, (self.cells[place] for place in places)))

    def select(self, rows: Sequence[int]) -> Self:
        return replace(self, cells=[self.cells[row] for row in rows], numbers=self.numbers[rows])

    def require_usable(self, rows: Mask) -> None:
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
    rows_by_value = Counter(filter(None, cells))
    if not (scale := read_scale(rows_by_value)):
        found = listed((quoted(value, 20) for value, _ in rows_by_value.most_common(3)), 3)
        raise HandfulError(
            f"{quoted(name)} holds no scores (found: {found or 'only empty cells'}). With "
            f"{option('score')}, name a column of numbers, stars or words such as Agree."
        )
    numbers = np.array([scale.numbers.get(cell, np.nan) for cell in cells], float)
    if ends is not None:
        worst, best = _read_ends(ends)
        return Score(name, cells, numbers, min(worst, best), max(worst, best), best < worst, True)
    low, high = _likely_ends(numbers[~np.isnan(numbers)], scale.top)
    if 5 < high <= 10 and low >= 0 and _RECOMMENDING.search(name_key(name)) and high > 7:
        low, high = 0, 10
    return Score(name, cells, numbers, low, high)


def main_score(profiles: Sequence[Profile]) -> str | None:
    """Find the one column that is plainly the score. Among several, that is the overall one."""
    chosen = [profile.name for profile in profiles if profile.chosen == "score"]
    names = chosen or [each.name for each in profiles if each.is_score and _is_rating(each)]
    overall = [name for name in names if _OVERALL.search(name_key(name))]
    return next((each[0] for each in (names, overall, chosen[:1]) if len(each) == 1), None)


def _is_rating(profile: Profile) -> bool:
    """A scale in words may be of anything, such as how often one comes."""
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
    """Leave out the codes that surveys use for no answer, such as -1, 9 and 99."""
    is_small = np.abs(numbers) <= 10
    has_middling = ((numbers > 12) & (numbers < 76)).mean() > 0.01
    if top or is_small.mean() < _MOSTLY or has_middling:
        kept = numbers[(numbers >= 0) & (numbers <= (top or 776))]
        kept = kept if len(kept) >= _MOSTLY * len(numbers) else numbers
        return float(kept.min()), float(top or kept.max())
    kept = numbers[is_small | ((numbers == 11) & ((numbers == 11).mean() > _COMMON))]
    values = {*kept.tolist()}
    if max(values) >= 0:
        is_symmetric = {0, -max(values)} <= values  # as from -2 to 2
        is_symmetric &= all(-value in values for value in values if value > 0)
        kept = kept[kept >= (-max(values) if is_symmetric else 0)]
    for usual_top, codes in ((5, {8, 9}), (7, {9})):
        if {value for value in values if value > usual_top} <= codes and usual_top - 1 in values:
            kept = kept[kept <= usual_top]
    low, high = float(kept.min()), float(kept.max())
    return (min(low, 1), 10 if 7 < high < 10 else high) if high <= 10 else (low, high)


def numbers_of(values: Sequence[str]) -> Mapping[str, float]:
    """Return those of a column's values that are plain numbers, of any size."""
    plain = (value for value in values if re.fullmatch(r"-?\d{1,12}(?:[.,]\d{1,2}|\.\d+)?", value))
    return {value: float(value.replace(",", ".")) for value in plain}
