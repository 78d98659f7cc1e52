"""How far two sets of labels agree, beyond chance. Several labels of a row count as one value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from handful.core.answers import Answer, each_label
from handful.core.errors import HandfulError
from handful.core.spelling import spelling_key


@dataclass(frozen=True)
class Agreement:
    """Over the `rows` that both labelled: the share that is the same, Cohen's kappa and
    Krippendorff's alpha. The last two are None where everything has one and the same label."""

    rows: int
    same: float
    kappa: float | None
    alpha: float | None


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
    if len(one + other) < 2:
        return Agreement(count, same, None, None)
    chance = sum(one[value] * other[value] for value in one) / count**2
    pooled = sum(n * (n - 1) for n in (one + other).values()) / (2 * count * (2 * count - 1))
    return Agreement(count, same, (same - chance) / (1 - chance), (same - pooled) / (1 - pooled))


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
    return Agreement(
        len(rows),
        sum(pair.same * pair.rows for pair in pairs) / sum(pair.rows for pair in pairs),
        sum(kappa * n for kappa, n in kappas) / sum(n for _, n in kappas) if kappas else None,
        (alike - chance) / (1 - chance) if len(pooled) > 1 else None,
    )
