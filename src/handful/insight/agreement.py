"""How far two sets of labels agree, beyond chance. Several labels of a row count as one value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.arrays import Mask
from handful.core.errors import HandfulError
from handful.core.spelling import spelling_key


@dataclass(frozen=True)
class Agreement:
    """The agreement of two sets of labels, over the `rows` that have a label in both.

    `same` is the share of those rows that agree, `kappa` is Cohen's and `alpha` is Krippendorff's.
    The last two are None if every row has one and the same label. `tones` has the same figures for
    the tones of the labels that both sides gave a row.
    """

    rows: int
    same: float
    kappa: float | None
    alpha: float | None
    tones: "Agreement | None" = field(default=None, kw_only=True)


def agreement_of(first: Sequence[Answer | None], second: Sequence[Answer | None]) -> Agreement:
    """Measure the agreement of two sets of answers, leaving out the rows that either lacks."""
    if len(first) != len(second):
        raise HandfulError("One side has more labels than the other. Give one for each row.")
    pairs = [
        [frozenset(map(spelling_key, each_label(answer))) for answer in pair]
        for pair in zip(first, second, strict=True)
        if None not in pair
    ]
    if not (count := len(pairs)):
        raise HandfulError("No row has a label on both sides. Have both label the same rows.")
    first_counts, second_counts = (Counter(side) for side in zip(*pairs, strict=True))
    same = sum(a == b for a, b in pairs) / count
    toned = _tones_side_by_side([first, second])
    tones = agreement_of(*toned) if toned[0] else None
    pooled = first_counts + second_counts
    if len(pooled) < 2:
        return Agreement(count, same, None, None, tones=tones)
    # Kappa and alpha differ only in the agreement that they expect by chance.
    kappa_chance = sum(n * second_counts[value] for value, n in first_counts.items()) / count**2
    alpha_chance = sum(n * (n - 1) for n in pooled.values()) / (2 * count * (2 * count - 1))
    kappa = (same - kappa_chance) / (1 - kappa_chance)
    alpha = (same - alpha_chance) / (1 - alpha_chance)
    return Agreement(count, same, kappa, alpha, tones=tones)


def agreement_of_masks(first: Mask, second: Mask) -> Agreement:
    """Measure the agreement of two label indicator matrices [T, N]."""

    def answers(mask: Mask) -> list[Answer | None]:
        return [Answer.of(np.flatnonzero(row).tolist()) for row in mask]

    return agreement_of(answers(first), answers(second))


def _tones_side_by_side(people: Sequence[Sequence[Answer | None]]) -> list[list[Answer | None]]:
    """Return each person's tones, as answers, for the labels that two or more gave a tone."""
    columns: list[list[Answer | None]] = [[] for _ in people]
    for answers in zip(*people, strict=True):
        by_person = [{spelling_key(y): t for y, t in a.tones.items()} if a else {} for a in answers]
        for label, times in Counter(label for tones in by_person for label in tones).items():
            if times < 2:
                continue
            for column, tones in zip(columns, by_person, strict=True):
                column.append(Answer((tones[label],)) if label in tones else None)
    return columns


def agreement_among(
    people: Sequence[Sequence[Answer | None]], pairs: Sequence[Agreement]
) -> Agreement:
    """Measure the agreement of several people, over the rows that two or more of them labelled.

    `same` and `kappa` are means over the `pairs` of people, each weighted by its rows.
    """
    rows = [
        Counter(frozenset(each_label(answer)) for answer in answers if answer is not None)
        for answers in zip(*people, strict=True)
    ]
    rows = [row for row in rows if row.total() > 1]
    pooled = Counter(value for row in rows for value in row.elements())
    total = pooled.total()
    observed = sum(n * (n - 1) / (row.total() - 1) for row in rows for n in row.values()) / total
    chance = sum(n * (n - 1) for n in pooled.values()) / (total * (total - 1))
    kappas = [(pair.kappa, pair.rows) for pair in pairs if pair.kappa is not None]
    of_tones = [pair.tones for pair in pairs if pair.tones]
    return Agreement(
        len(rows),
        sum(pair.same * pair.rows for pair in pairs) / sum(pair.rows for pair in pairs),
        sum(kappa * n for kappa, n in kappas) / sum(n for _, n in kappas) if kappas else None,
        (observed - chance) / (1 - chance) if len(pooled) > 1 else None,
        tones=agreement_among(_tones_side_by_side(people), of_tones) if of_tones else None,
    )
