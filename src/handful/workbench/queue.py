"""What each tab is offered, and how an answer joins the audit."""

import time
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from handful.core.answers import Answer
from handful.core.audit import Audit
from handful.core.judgements import How
from handful.core.sampling import Sampler
from handful.project import edits
from handful.project.audits import last_stratum, record_audit
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.workbench.mixing import Mode, Offer, mix, random_share

# So many of the next random rows are kept from view, so that browsing cannot use up the blind ones.
_RESERVED, _RESERVED_SHARE = 200, 0.4
_OFFERED, _LIVE_SECONDS = 24, 5
_PAUSE = 10  # changes, after which a random row that was skipped comes back


class _Tab(NamedTuple):
    heard: float
    holding: int | None  # the row on show


class Queue:
    """The rows that are offered for one view and one question, and their answers."""

    def __init__(self, project: Project, dataset: Snapshot) -> None:
        self._project, self._sampler = project, Sampler(dataset, dataset.question.id)
        self._tabs: dict[str, _Tab] = {}
        self._upcoming: tuple[Snapshot, list[int]] | None = None
        self._picked: set[int] = set()  # the useful rows that were offered among random ones

    def upcoming(self, dataset: Snapshot) -> list[int]:
        """The next random rows."""
        if self._upcoming is None or self._upcoming[0] is not dataset:
            self._upcoming = dataset, self._sampler.upcoming(dataset, _RESERVED)
        return self._upcoming[1]

    def reserved(self, dataset: Snapshot) -> Sequence[int]:
        """The next random rows, whose predictions no screen shows."""
        return self.upcoming(dataset)[: int(_RESERVED_SHARE * dataset.checked_answers.count(None))]

    def offer(
        self, dataset: Snapshot, useful: Iterable[int], mode: Mode, tab: str, holding: int | None
    ) -> list[Offer]:
        """The rows to follow the one that the tab is `holding`. Tabs get different ones."""
        self._tabs[tab] = _Tab(time.monotonic(), holding)
        since = time.monotonic() - _LIVE_SECONDS
        live = [name for name, each in self._tabs.items() if each.heard > since]
        held = {self._tabs[name].holding for name in live}

        def are_own(places: Iterable[int]) -> Iterable[int]:
            return (at for at in places if at not in held and live[at % len(live)] == tab)

        useful, random = self._candidates(dataset, useful, mode)
        turn = dataset.labelled_count + len(dataset.skipped)
        turn += holding is not None and dataset.answers[holding] is None
        share = random_share(self._project, dataset)
        split = [] if mode == "random" else self._split_rows(dataset)
        first = (Offer(place, place in dataset.waiting) for place in are_own(split))
        mixed = mix(are_own(useful), are_own(random), share, turn)
        later = (offer for offer in mixed if offer.place not in split)
        offers = [*islice(chain(first, later), _OFFERED)]
        picked = {offer.place for offer in offers if not offer.is_random}
        self._picked = self._picked | picked if mode == "mixed" else self._picked - picked
        return offers

    def answer(self, dataset: Snapshot, key: str, answer: Answer, was_random: bool) -> None:
        """Label a row that was offered. Call it within `Project.changing`."""
        is_drawn, place = self._draw(dataset, key, was_random), dataset.view.place_of(key)
        if not was_random and place in self._picked and dataset.answers[place] is None:
            self._record(dataset, self._sampler.set_aside(dataset.audit, place))
        how: How = "blind" if is_drawn else "typed"
        edits.set_labels(self._project, dataset, {key: answer}, how, "doubt")

    def skip(self, dataset: Snapshot, key: str, was_random: bool) -> None:
        """Skip a row. A random one still joins the audit, lest hard rows be left out of it."""
        self._draw(dataset, key, was_random)
        edits.skip(self._project, dataset, key)

    def _candidates(
        self, dataset: Snapshot, useful: Iterable[int], mode: Mode
    ) -> tuple[Iterable[int], Iterable[int]]:
        """The useful rows and the random ones, each in their order."""
        waiting = sorted(dataset.waiting, key=dataset.view.keys.__getitem__)
        paused = [place for place in waiting if self._was_just_skipped(dataset, place)]
        ready = [place for place in waiting if place not in paused]
        if mode == "random":  # an audit that was drawn is finished first
            return (), [*ready, *paused] or self.upcoming(dataset)
        passed = {*dataset.skipped, *dataset.waiting, *(reserved := self.reserved(dataset))}
        useful = (at for at in useful if dataset.answers[at] is None and at not in passed)
        if mode == "useful":  # the reserved rows come last, as any others
            return chain(useful, (place for place in reserved if place not in dataset.skipped)), ()
        return useful, [*ready, *self.upcoming(dataset), *paused]

    def _split_rows(self, dataset: Snapshot) -> list[int]:
        """Return the rows whose label was split. They teach nothing until they have another."""
        return [at for at in dataset.split_rows if not self._was_just_skipped(dataset, at)]

    def _draw(self, dataset: Snapshot, key: str, was_random: bool) -> bool:
        """Add a random row to the audit, and say whether it was one."""
        place = dataset.view.place_of(key)
        if not was_random or place not in self.upcoming(dataset):
            return False
        last = last_stratum(self._project, dataset.question.id)
        self._record(dataset, self._sampler.draw(dataset, [place], last))
        return True

    def _record(self, dataset: Snapshot, audit: Audit) -> None:
        record_audit(self._project, dataset.question.id, dataset.ids, dataset.audit, audit)

    def _was_just_skipped(self, dataset: Snapshot, place: int) -> bool:
        log = self._project.judgements[dataset.question.id].get(dataset.view.keys[place])
        return bool(log and log[-1].how == "skipped" and log[-1].step > self._project.step - _PAUSE)
