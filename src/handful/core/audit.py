"""An audit: a random sample of rows that a person labels, from which error is estimated."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from handful.core.errors import HandfulError, counted
from handful.core.labels import Answer
from handful.core.non_answers import says_nothing
from handful.core.notices import warn


@dataclass(frozen=True)
class Audit:
    """`sample` holds the places of the rows to label. It was drawn from all rows that have a text,
    but for those in `before`, which had a label when the audit began."""

    sample: tuple[int, ...] = ()
    before: tuple[int, ...] = ()


def extended(
    audit: Audit, texts: Sequence[str], answers: Sequence[Answer], count: int, seed: int
) -> Audit:
    """With `count` more rows to label. A row that was labelled since the audit began can be drawn
    too, at no cost: leaving those out would leave out the hardest."""
    if not isinstance(count, Integral) or count < 1:
        raise HandfulError(f"The number of rows is {count!r}. Ask for 1 or more.")
    if not isinstance(seed, Integral) or seed < 0:
        raise HandfulError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
    labelled = [row for row, answer in enumerate(answers) if answer is not None]
    before = audit.before if audit.sample else tuple(labelled)
    taken = {*before, *audit.sample}
    rows = [row for row, text in enumerate(texts) if not says_nothing(text) and row not in taken]
    order = np.random.default_rng([seed, len(audit.sample)]).permutation(rows).tolist()
    waiting = [at for at, row in enumerate(order) if answers[row] is None]
    if not waiting:
        raise HandfulError("Every row is blank, labelled or in the audit. There is none to draw.")
    if len(waiting) < count:
        warn(f"Only {counted(len(waiting), 'row')} could be drawn: the rest have labels.")
    drawn = order[: waiting[count - 1] + 1] if count < len(waiting) else order
    return Audit(tuple(sorted([*audit.sample, *drawn])), before)
