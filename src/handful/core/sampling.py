"""Drawing an audit, all at once or one row at a time.

Rows have a fixed random order, which comes from their ids. The audit of a batch is the start of
that order, so it is a random sample wherever it stops.
"""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from handful.core.arrays import Indices, Mask
from handful.core.audit import Audit
from handful.core.dataset import Dataset
from handful.core.embedded import text_key
from handful.core.errors import HandfulError, counted
from handful.core.notices import warn


class Sampler:
    """The random order of a dataset's rows, from which its audit is drawn.

    It serves any dataset with the same rows. Each question and seed has its own order.
    """

    def __init__(self, dataset: Dataset, question: int = 1, seed: int = 0) -> None:
        if not isinstance(seed, Integral) or seed < 0:
            raise HandfulError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
        salt = f"audit {question}/{seed}" if seed else f"audit {question}"
        digests = b"".join(text_key(f"{salt} {row}")[:8] for row in dataset.ids)
        order = np.argsort(np.frombuffer(digests, "<u8"), kind="stable")
        self._order: Indices = order[[not dataset.says_nothing(at) for at in order.tolist()]]
        self._batches: Indices = np.array(dataset.batches or [0] * len(dataset.ids), int)

    def upcoming(self, dataset: Dataset, count: int, new_first: bool = False) -> list[int]:
        """Return the next rows to ask. Each batch has its turn in proportion to its size.

        With `new_first`, batches that have no sample yet get all the turns.
        """
        groups = self._groups(dataset.audit)
        rows = self._order[(~_labelled(dataset) & self._undrawn(dataset.audit))[self._order]]
        if new_first and (groups[rows] < 0).any():
            rows = rows[groups[rows] < 0]
        drawn, turns = groups[[*dataset.audit.sample]], np.zeros(len(rows))
        for group in np.unique(groups[rows]).tolist():
            members, done = groups[rows] == group, np.count_nonzero(drawn == group)
            turns[members] = (done + np.arange(members.sum())) / (done + members.sum())
        # A seen row whose label has been taken away must be asked again, before any other.
        cleared = [at for at in dataset.audit.seen if dataset.answers[at] is None]
        return [*cleared, *rows[np.argsort(turns, kind="stable")[:count]].tolist()][:count]

    def draw(self, dataset: Dataset, rows: Sequence[int], last_stratum: int = 0) -> Audit:
        """Add upcoming rows to the sample. A batch's first one opens a stratum for it.

        Rows that come earlier in the order, and were labelled since the stratum opened, join as
        seen: leaving them out would leave out the hardest.
        """
        audit, labelled = dataset.audit, _labelled(dataset)
        groups, undrawn = self._groups(audit), self._undrawn(audit)
        strata, before, seen = groups.clip(0), [*audit.before], {*audit.seen}
        for group in dict.fromkeys(groups[[*rows]].tolist()):
            members = groups == group
            if group < 0:
                strata[members] = max(last_stratum, strata.max()) + 1
                before += np.flatnonzero(members & labelled).tolist()
            else:
                order = self._order[members[self._order]]
                passed = order[: np.flatnonzero(np.isin(order, rows)).max(initial=0)]
                seen.update(passed[(labelled & undrawn)[passed]].tolist())
        sample = {*audit.sample, *rows} - seen
        return Audit(
            sample=tuple(sorted(sample)),
            before=tuple(sorted(before)),
            strata=tuple(strata.tolist()),
            seen=tuple(sorted(seen)),
            again=audit.again,
        )

    def extend(self, dataset: Dataset, count: int, last_stratum: int = 0) -> Audit:
        """Draw `count` more rows to label."""
        if not isinstance(count, Integral) or count < 1:
            raise HandfulError(f"The number of rows is {count!r}. Ask for 1 or more.")
        if not (rows := self.upcoming(dataset, count, new_first=True)):
            raise HandfulError(
                "Every row is blank, labelled or in the audit. There is none to draw."
            )
        if len(rows) < count:
            warn(f"Only {counted(len(rows), 'row')} could be drawn: no more are left to sample.")
        return self.draw(dataset, rows, last_stratum)

    def set_aside(self, audit: Audit, row: int) -> Audit:
        """Take a row out of the sampling frame, so that its label is counted and not estimated.

        It must have been picked by its text alone, and not for what a person knew of its label.
        """
        is_in_frame = self._groups(audit)[row] > 0 and self._undrawn(audit)[row]
        return replace(audit, before=(*audit.before, row)) if is_in_frame else audit

    def _groups(self, audit: Audit) -> Indices:
        """Return each row's stratum or, if it has none yet, a negative number for its batch."""
        strata = np.array(audit.strata_of(len(self._batches)), int)
        return np.where(strata > 0, strata, -1 - self._batches)

    def _undrawn(self, audit: Audit) -> Mask:
        undrawn = np.ones(len(self._batches), bool)
        undrawn[[*audit.before, *audit.sample, *audit.seen]] = False
        return undrawn


def _labelled(dataset: Dataset) -> Mask:
    return np.array([answer is not None for answer in dataset.checked_answers], bool)
