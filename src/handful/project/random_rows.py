"""An audit that grows by one row at a time, while a person labels.

Rows have a fixed random order. The audit of a batch is the start of that order, so it is a random
sample wherever it stops. A row joins it with its answer, and so none is ever left waiting.
"""

from collections.abc import Sequence

import numpy as np

from handful.core.arrays import Indices, Mask
from handful.core.embedded import text_key
from handful.core.non_answers import says_nothing
from handful.project.audits import last_stratum
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.storage.project_records import Draw


class RandomOrder:
    """Of one view's rows, for one question."""

    def __init__(self, project: Project, now: Snapshot) -> None:
        keys = now.view.keys
        digests = b"".join(text_key(f"audit {now.question.id} {key}")[:8] for key in keys)
        order = np.argsort(np.frombuffer(digests, "<u8"), kind="stable")
        self._order = order[[not says_nothing(now.texts[place]) for place in order.tolist()]]
        self._batches = np.array([project.rows[key].batch for key in keys], int)

    def upcoming(self, now: Snapshot, count: int) -> list[int]:
        """The next rows to ask. Each batch has its turn in proportion to its size."""
        groups, is_open = self._groups(now), np.array([y is None for y in now.answers], bool)
        rows = self._order[(is_open & self._undrawn(now))[self._order]]
        drawn, turns = groups[[*now.audit.sample]], np.zeros(len(rows))
        for group in np.unique(groups[rows]).tolist():
            own, done = groups[rows] == group, np.count_nonzero(drawn == group)
            turns[own] = (done + np.arange(own.sum())) / (done + own.sum())
        cleared = [place for place in now.audit.seen if now.answers[place] is None]
        return [*cleared, *rows[np.argsort(turns, kind="stable")[:count]].tolist()][:count]

    def draw(self, project: Project, now: Snapshot, place: int, is_blind: bool) -> None:
        """Add a row to the audit, and those before it in the order that have a label already."""
        if place in (*now.audit.sample, *now.audit.seen):
            return
        groups, labelled = self._groups(now), np.array([y is not None for y in now.answers], bool)
        own, stratum, frame = groups == groups[place], int(groups[place]), list[int]()
        earlier = self._order[: int(np.flatnonzero(self._order == place)[0])]
        before, seen = [], earlier[(own & labelled & self._undrawn(now))[earlier]].tolist()
        if stratum < 0:  # the batch's first
            stratum, seen = last_stratum(project, now.question.id) + 1, []
            frame, before = np.flatnonzero(own).tolist(), np.flatnonzero(own & labelled).tolist()

        def keys(places: Sequence[int]) -> list[str]:
            return [now.view.keys[at] for at in places]

        parts = frame, before, [place] * is_blind, seen + [place] * (not is_blind)
        project.record([Draw(project.step, now.question.id, stratum, *map(keys, parts))])

    def set_aside(self, project: Project, now: Snapshot, place: int) -> None:
        """Take a row out of the frame, so that its label is known and no longer estimated.

        It must have been picked by its text alone, and not for what a person knew of its label.
        """
        stratum = int(self._groups(now)[place])
        if stratum > 0 and self._undrawn(now)[place]:
            key = now.view.keys[place]
            project.record([Draw(project.step, now.question.id, stratum, before=[key])])

    def _groups(self, now: Snapshot) -> Indices:
        """[T]: each row's stratum or, if it has none yet, a negative number for its batch."""
        strata = np.array(now.audit.strata_of(len(self._batches)), int)
        return np.where(strata > 0, strata, -1 - self._batches)

    def _undrawn(self, now: Snapshot) -> Mask:
        undrawn = np.ones(len(self._batches), bool)
        undrawn[[*now.audit.before, *now.audit.sample, *now.audit.seen]] = False
        return undrawn
