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
    """The rows that are offered for one view and one question, and their answers."""

    def __init__(self, project: Project, now: Snapshot, exposed: set[str]) -> None:
        self._project, self._order = project, RandomOrder(project, now)
        self._tabs: dict[str, _Tab] = {}
        self._upcoming: tuple[Snapshot, list[int]] | None = None
        self._picked: set[int] = set()  # the useful rows that were offered among random ones
        self.exposed = exposed  # the keys of rows whose predictions were sent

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

        useful, random = self._candidates(now, useful, mode)
        turn = len(now.answers) - now.answers.count(None) + len(now.skipped)
        turn += holding is not None and now.answers[holding] is None
        share = random_share(self._project, now)
        offers = [*islice(mix(are_own(useful), are_own(random), share, turn), _OFFERED)]
        picked = {offer.place for offer in offers if not offer.is_random}
        self._picked = self._picked | picked if mode == "mixed" else self._picked - picked
        return offers

    def answer(self, now: Snapshot, key: str, labels: Sequence[str], was_random: bool) -> None:
        """Label a row that was offered. Call it within `Project.changing`."""
        is_blind, place = self._draw(now, key, was_random), now.view.place_of(key)
        if not was_random and place in self._picked and now.answers[place] is None:
            self._order.set_aside(self._project, now, place)
        edits.set_labels(self._project, now, {key: labels}, "blind" if is_blind else "typed")

    def skip(self, now: Snapshot, key: str, was_random: bool) -> None:
        """Skip a row. A random one still joins the audit, lest hard rows be left out of it."""
        self._draw(now, key, was_random)
        edits.skip(self._project, now, key)

    def _candidates(
        self, now: Snapshot, useful: Iterable[int], mode: Mode
    ) -> tuple[Iterable[int], Iterable[int]]:
        """The useful rows and the random ones, each in their order."""
        waiting = sorted(now.waiting, key=now.view.keys.__getitem__)
        paused = [place for place in waiting if self._was_just_skipped(now, place)]
        ready = [place for place in waiting if place not in paused]
        if mode == "random":  # an audit that was drawn is finished first
            return (), [*ready, *paused] or self.upcoming(now)
        passed = {*now.skipped, *now.waiting, *(reserved := self.reserved(now))}
        useful = chain(
            (place for place in now.earlier if place not in now.waiting),
            (place for place in useful if now.answers[place] is None and place not in passed),
        )
        if mode == "useful":  # the reserved rows come last, as any others
            return chain(useful, (place for place in reserved if place not in now.skipped)), ()
        return useful, [*ready, *self.upcoming(now), *paused]

    def _draw(self, now: Snapshot, key: str, was_random: bool) -> bool:
        """Add a random row to the audit, and say whether it joined blind."""
        place = now.view.place_of(key)
        if not was_random or place not in self.upcoming(now):
            return False
        self._order.draw(self._project, now, place, key not in self.exposed)
        return key not in self.exposed

    def _was_just_skipped(self, now: Snapshot, place: int) -> bool:
        log = self._project.judgements[now.question.id].get(now.view.keys[place])
        return bool(log and log[-1].how == "skipped" and log[-1].step > self._project.step - _PAUSE)
