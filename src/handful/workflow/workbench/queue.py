"""What each tab is offered, and which predictions the browser has seen."""

import time
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from handful.project import edits
from handful.project.project import Project
from handful.project.random_rows import RandomOrder
from handful.project.snapshot import Snapshot
from handful.workflow.workbench.mixing import (
    RESERVED,
    Mode,
    Offer,
    mix,
    random_share,
    reserved_rows,
)

_OFFERED, _LIVE_SECONDS = 24, 5
_PAUSE = 10  # changes, after which a random row that was skipped comes back


class _Tab(NamedTuple):
    heard: float
    holding: int | None  # the row on show


class Queue:
    """For one view and one question."""

    def __init__(self, project: Project, now: Snapshot) -> None:
        self._project, self._order = project, RandomOrder(project, now)
        self._tabs: dict[str, _Tab] = {}
        self._upcoming: tuple[Snapshot, list[int]] | None = None
        self.exposed: set[str] = set()  # the keys of rows whose predictions were sent

    def upcoming(self, now: Snapshot) -> list[int]:
        """The next random rows."""
        if self._upcoming is None or self._upcoming[0] is not now:
            self._upcoming = now, self._order.upcoming(now, RESERVED)
        return self._upcoming[1]

    def reserved(self, now: Snapshot) -> Sequence[int]:
        return reserved_rows(now, self.upcoming(now))

    def offer(
        self, now: Snapshot, useful: Iterable[int], mode: Mode, tab: str, holding: int | None
    ) -> list[Offer]:
        """The rows to follow the one that the tab is `holding`. Tabs get different ones."""
        self._tabs[tab] = _Tab(time.monotonic(), holding)
        live = [
            name for name, own in self._tabs.items() if own.heard > time.monotonic() - _LIVE_SECONDS
        ]
        held = {self._tabs[name].holding for name in live}

        def are_own(places: Iterable[int]) -> Iterable[int]:
            return (at for at in places if at not in held and live[at % len(live)] == tab)

        passed = {*now.skipped, *now.waiting, *(reserved := self.reserved(now))}
        useful = (at for at in useful if now.answers[at] is None and at not in passed)
        waiting = sorted(now.waiting, key=now.view.keys.__getitem__)
        paused = [place for place in waiting if self._was_just_skipped(now, place)]
        random = [*(at for at in waiting if at not in paused), *self.upcoming(now), *paused]
        if mode == "random" and waiting:  # an audit that was drawn is finished first
            random = sorted(waiting, key=paused.__contains__)
        turn = len(now.answers) - now.answers.count(None) + len(now.skipped)
        turn += holding is not None and now.answers[holding] is None
        share = random_share(self._project, now, mode)
        useful = chain((at for at in now.earlier if at not in now.waiting), useful)
        if mode == "useful":  # the reserved rows come last, as any others
            useful, random = chain(useful, (at for at in reserved if at not in now.skipped)), []
        mixed = mix(are_own(useful) if mode != "random" else (), are_own(random), share, turn)
        return [*islice(mixed, _OFFERED)]

    def answer(self, now: Snapshot, key: str, labels: Sequence[str], was_random: bool) -> None:
        """Call it within `Project.changing`."""
        is_blind = self._draw(now, key, was_random)
        edits.set_labels(self._project, now, {key: labels}, "blind" if is_blind else "typed")

    def skip(self, now: Snapshot, key: str, was_random: bool) -> None:
        """A random row joins the audit all the same, since leaving out hard ones would bias it."""
        self._draw(now, key, was_random)
        edits.skip(self._project, now, key)

    def _draw(self, now: Snapshot, key: str, was_random: bool) -> bool:
        """Whether the row has joined the audit blind."""
        place = now.view.place_of(key)
        if not was_random or place not in self.upcoming(now):
            return False
        self._order.draw(self._project, now, place, key not in self.exposed)
        return key not in self.exposed

    def _was_just_skipped(self, now: Snapshot, place: int) -> bool:
        log = self._project.judgements[now.question.id].get(now.view.keys[place])
        return bool(log and log[-1].how == "skipped" and log[-1].step > self._project.step - _PAUSE)
