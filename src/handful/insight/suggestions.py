"""The rows most worth labelling next, for `suggest` and the workbench.

The first rows are random, which shows the common labels in their shares. Each later row is the
one that best represents the doubtful rows around it, so a topic with no example soon comes up.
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
# Each round compares so many rows, takes so many of them as candidates, and picks so many.
_CONSIDERED, _CANDIDATES, _ROUND = 2000, 400, 100


def distinct_rows(texts: Sequence[str]) -> list[int]:
    """Return the first row of each text that says something, ignoring capitals and spacing."""
    firsts: dict[str, int] = {}
    for row, text in enumerate(texts):
        firsts.setdefault(" ".join(text.casefold().split()), row)
    return [row for row in firsts.values() if not says_nothing(texts[row])]


def choose_rows(
    vectors: Callable[[Any], Floats], doubt: Floats, rows: Indices, known: Floats, count: int
) -> list[int]:
    """Pick `count` of the `rows`, which are indices into `doubt` and come in a random order.

    `vectors` returns the vectors of some rows. `known` holds those of the labelled texts, the
    latest last.
    """
    picks: list[int] = rows[: min(count, max(0, _RANDOM_ROWS - len(known)))].tolist()
    while wanted := min(count, len(rows)) - len(picks):
        seen = np.concatenate([known, vectors(picks)])
        # Each round looks at another part of a large sheet, so that every row gets its turn.
        rest = np.roll(rows[~np.isin(rows, picks)], -len(seen) * _CONSIDERED // 10)[:_CONSIDERED]
        chosen = _facility_location(
            vectors(rest), doubt[rest], seen[-_CONSIDERED:], min(wanted, _ROUND)
        )
        picks += rest[chosen].tolist()
    return picks


def doubt_of(rule: Rule, probabilities: Floats, curiosity: float = _CURIOSITY) -> Floats:
    """Return how much each row's label would teach the model [T], from the row's margin."""
    margins = rule.margins(probabilities)
    return curiosity + 1 - margins / max(float(margins.max(initial=0)), 1e-6)


def _facility_location(vectors: Floats, doubt: Floats, known: Floats, count: int) -> list[int]:
    """Greedily pick the rows that best cover the doubtful ones that the `known` texts do not."""
    centre = vectors.mean(axis=0)
    points = unit(vectors - centre)
    cover = (points @ unit(known - centre).T).max(axis=1, initial=0)
    candidates = np.argsort(-doubt * (1 - cover), kind="stable")[:_CANDIDATES]
    cosines = points[candidates] @ points.T
    picks: list[int] = []
    for _ in range(count):
        gains = (np.maximum(cosines - cover, 0) @ doubt) * doubt[candidates] + 1e-9
        gains[picks] = 0
        picks.append(int(gains.argmax()))
        cover = np.maximum(cover, cosines[picks[-1]])
    return [*map(int, candidates[picks])]
