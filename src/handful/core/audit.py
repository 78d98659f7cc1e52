"""An audit: a random sample of rows that a person labels, from which error is estimated."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from handful.core.errors import HandfulError, counted
from handful.core.labels import Answer
from handful.core.non_answers import says_nothing
from handful.core.notices import warn

FEWEST_AUDITED = 30  # rows, below which an audit says little


@dataclass(frozen=True)
class Audit:
    """`sample` holds the places of the rows to label. It was drawn from the rows that had a text,
    but for those in `before`, which had a label then.

    `strata` numbers, for each row, the sample that speaks for it. A row with 0, or past its end,
    came later. `seen` rows were drawn too, but had been labelled with the predictions in view.
    `again` holds the rows of the sample whose answers are asked again.
    """

    sample: tuple[int, ...] = ()
    before: tuple[int, ...] = ()
    strata: tuple[int, ...] = field(default=(), repr=False)
    seen: tuple[int, ...] = ()
    again: tuple[int, ...] = ()

    def strata_of(self, rows: int) -> list[int]:
        """Each row's stratum. An audit that names no strata is of all rows."""
        strata = self.strata or [int(bool(self.sample))] * rows
        return [*strata[:rows], *[0] * (rows - len(strata))]


def extend_audit(
    audit: Audit,
    texts: Sequence[str],
    answers: Sequence[Answer],
    count: int,
    seed: int,
    batches: Sequence[Hashable] = (),
    last_stratum: int = 0,
    ask_again: bool = False,
) -> Audit:
    """With `count` more rows to label. Rows that no sample speaks for get theirs first, and each
    of their `batches` becomes a stratum, numbered after `last_stratum`.

    A row that was labelled since its stratum began can be drawn too, as leaving those out would
    leave out the hardest. It is asked again or, where its cell cannot be hidden, noted as seen.
    """
    if not isinstance(count, Integral) or count < 1:
        raise HandfulError(f"The number of rows is {count!r}. Ask for 1 or more.")
    if not isinstance(seed, Integral) or seed < 0:
        raise HandfulError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
    strata, before = audit.strata_of(len(texts)), {*audit.before}
    rows = [row for row, text in enumerate(texts) if not says_nothing(text)]
    batches, last = batches or [0] * len(texts), max(last_stratum, *strata, 0)
    new = dict.fromkeys(batches[row] for row in rows if not strata[row] and answers[row] is None)
    opened = {batch: number for number, batch in enumerate(new, last + 1)}
    for row in (row for row, own in enumerate(strata) if not own and batches[row] in opened):
        strata[row] = opened[batches[row]]
        if answers[row] is not None:
            before.add(row)
    taken, frames = {*before, *audit.sample, *audit.seen}, defaultdict(list)
    wanted = {*opened.values()} or {*strata} - {0}
    for row in rows:
        if row not in taken and strata[row] in wanted:
            frames[strata[row]].append(row)
    sizes = Counter(strata[row] for own in frames.values() for row in own if answers[row] is None)
    if not sizes:
        raise HandfulError("Every row is blank, labelled or in the audit. There is none to draw.")
    random, sample, seen = np.random.default_rng([seed, len(audit.sample)]), [], []
    for stratum, share in _allocate(count, sizes).items():
        order = iter(random.permutation(frames[stratum]).tolist())
        while share and (drawn := next(order, None)) is not None:
            is_asked = ask_again or answers[drawn] is None
            (sample if is_asked else seen).append(drawn)
            share -= is_asked
    if len(sample) < count:
        warn(f"Only {counted(len(sample), 'row')} could be drawn: no more are left to sample.")
    return Audit(
        tuple(sorted([*audit.sample, *sample])),
        tuple(sorted(before)),
        tuple(strata),
        tuple(sorted([*audit.seen, *seen])),
        tuple(sorted([*audit.again, *(row for row in sample if answers[row] is not None)])),
    )


def _allocate(count: int, sizes: Counter[int]) -> dict[int, int]:
    """Share the rows among the strata by their sizes, after one row for each."""
    shares = dict.fromkeys(sizes, 1)
    for _ in range(min(count, sizes.total()) - len(sizes)):
        shares[min(shares, key=lambda stratum: shares[stratum] / sizes[stratum])] += 1
    return shares
