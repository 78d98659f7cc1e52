"""How far two sets of labels agree, beyond chance. Several labels of a row count as one value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from handful.core.answers import Answer, each_label
from handful.core.errors import HandfulError
from handful.core.spelling import spelling_key


@dataclass(frozen=True)
class Agreement:
    """Over the `rows` that both labelled: the share that is the same, Cohen's kappa and
    Krippendorff's alpha. The last two are None where everything has one and the same label.

    `tones` has the same figures for the labels that both gave a row, each with a tone.
    """

    rows: int
    same: float
    kappa: float | None
    alpha: float | None
    tones: "Agreement | None" = field(default=None, kw_only=True)


def agreement_of(first: Sequence[Answer | None], second: Sequence[Answer | None]) -> Agreement:
    if len(first) != len(second):
        raise HandfulError("One side has more labels than the other. Give one for each row.")
    pairs = [
        [frozenset(map(spelling_key, each_label(answer))) for answer in pair]
        for pair in zip(first, second, strict=True)
        if None not in pair
    ]
    if not (count := len(pairs)):
        raise HandfulError("No row has a label on both sides. Have both label the same rows.")
    one, other = (Counter(side) for side in zip(*pairs, strict=True))
    same = sum(a == b for a, b in pairs) / count
    toned = _tones_side_by_side([first, second])
    tones = agreement_of(*toned) if toned[0] else None
    if len(one + other) < 2:
        return Agreement(count, same, None, None, tones=tones)
    chance = sum(one[value] * other[value] for value in one) / count**2
    pooled = sum(n * (n - 1) for n in (one + other).values()) / (2 * count * (2 * count - 1))
    kappa, alpha = (same - chance) / (1 - chance), (same - pooled) / (1 - pooled)
    return Agreement(count, same, kappa, alpha, tones=tones)


def _tones_side_by_side(people: Sequence[Sequence[Answer | None]]) -> list[list[Answer | None]]:
    """Return each person's tones, as answers, for the labels that two or more gave a tone."""
    columns: list[list[Answer | None]] = [[] for _ in people]
    for answers in zip(*people, strict=True):
        said = [{spelling_key(y): t for y, t in a.tones.items()} if a else {} for a in answers]
        for label, times in Counter(label for tones in said for label in tones).items():
            for column, tones in zip(columns, said, strict=True) if times > 1 else ():
                column.append(Answer((tones[label],)) if label in tones else None)
    return columns


def agreement_among(
    people: Sequence[Sequence[Answer | None]], pairs: Sequence[Agreement]
) -> Agreement:
    """Over the rows that two or more labelled. The `pairs` are weighted by their rows."""
    rows = [
        Counter(frozenset(each_label(answer)) for answer in answers if answer is not None)
        for answers in zip(*people, strict=True)
    ]
    rows = [row for row in rows if row.total() > 1]
    pooled = Counter(value for row in rows for value in row.elements())
    total = pooled.total()
    alike = sum(n * (n - 1) / (row.total() - 1) for row in rows for n in row.values()) / total
    chance = sum(n * (n - 1) for n in pooled.values()) / (total * (total - 1))
    kappas = [(pair.kappa, pair.rows) for pair in pairs if pair.kappa is not None]
    of_tones = [pair.tones for pair in pairs if pair.tones]
    return Agreement(
        len(rows),
        sum(pair.same * pair.rows for pair in pairs) / sum(pair.rows for pair in pairs),
        sum(kappa * n for kappa, n in kappas) / sum(n for _, n in kappas) if kappas else None,
        (alike - chance) / (1 - chance) if len(pooled) > 1 else None,
        tones=agreement_among(_tones_side_by_side(people), of_tones) if of_tones else None,
    )
