"""The rows most worth labelling next, for `suggest` and the workbench.

The first rows are random, which shows the common labels in their shares. Each later row is the
one that would do most for the doubtful rows around it, so a topic with no example soon comes up.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from handful.core.arrays import Floats, Indices, unit
from handful.core.decisions import Rule
from handful.core.non_answers import says_nothing

# These were chosen by simulating the loop on the development sheets.
_RANDOM_ROWS = 5
_CURIOSITY = 0.5  # the doubt that even a sure answer gets
# The rows that are compared for a round of picks, those that may be picked, and the picks.
_CONSIDERED, _CANDIDATES, _ROUND = 2000, 400, 100


def distinct_rows(texts: Sequence[str]) -> list[int]:
    """The first row of each text that says something, whatever its capitals and spaces."""
    firsts: dict[str, int] = {}
    for row, text in enumerate(texts):
        firsts.setdefault(" ".join(text.casefold().split()), row)
    return [row for row in firsts.values() if not says_nothing(texts[row])]


def choose_rows(
    vectors: Callable[[Any], Floats], doubt: Floats, rows: Indices, known: Floats, count: int
) -> list[int]:
    """Pick from `rows`, which are places in `doubt`, in a random order. `vectors` gives some rows'.

    `known` holds the vectors of the texts that have labels, the latest last.
    """
    picks: list[int] = rows[: min(count, max(0, _RANDOM_ROWS - len(known)))].tolist()
    while wanted := min(count, len(rows)) - len(picks):
        seen = np.concatenate([known, vectors(picks)])
        # Each time another part of a large sheet, so that all of it gets its turn.
        rest = np.roll(rows[~np.isin(rows, picks)], -len(seen) * _CONSIDERED // 10)[:_CONSIDERED]
        useful = _useful(vectors(rest), doubt[rest], seen[-_CONSIDERED:], min(wanted, _ROUND))
        picks += rest[useful].tolist()
    return picks


def doubt_of(rule: Rule, probabilities: Floats, curiosity: float = _CURIOSITY) -> Floats:
    """[T]: how much each row's label would teach the model."""
    margins = rule.margins(probabilities)
    return curiosity + 1 - margins / max(float(margins.max(initial=0)), 1e-6)


def _useful(vectors: Floats, doubt: Floats, known: Floats, count: int) -> list[int]:
    """Greedy facility location: each pick covers most of what the texts before it do not."""
    centre = vectors.mean(axis=0)
    points = unit(vectors - centre)
    cover = (points @ unit(known - centre).T).max(axis=1, initial=0)
    candidates = np.argsort(-doubt * (1 - cover), kind="stable")[:_CANDIDATES]
    likeness = points[candidates] @ points.T
    picks: list[int] = []
    for _ in range(count):
        gains = (np.maximum(likeness - cover, 0) @ doubt) * doubt[candidates] + 1e-9
        gains[picks] = 0
        picks.append(int(gains.argmax()))
        cover = np.maximum(cover, likeness[picks[-1]])
    return [*map(int, candidates[picks])]
