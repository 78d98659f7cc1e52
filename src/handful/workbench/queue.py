"""The rows that each tab is offered to label, and how an answer joins the audit."""

import time
from collections.abc import Iterable, Iterator, Sequence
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

# The next random rows are reserved: their predictions are hidden, so that they can still be asked
# blind after a person has browsed the sheet. This is their number, and their largest share of the
# unlabelled rows.
_RESERVED_ROWS, _RESERVED_SHARE = 200, 0.4
_OFFERED_ROWS = 24
_LIVE_SECONDS = 5  # A tab that has not asked for rows for this long is no longer given a share.
_SKIP_STEPS = 10  # the number of changes after which a skipped row may come back


class _Tab(NamedTuple):
    last_seen: float
    current_row: int | None


class Queue:
    """The rows to label next for one question, and the recording of their answers."""

    def __init__(self, project: Project, dataset: Snapshot) -> None:
        self._project, self._sampler = project, Sampler(dataset, dataset.question.id)
        self._tabs: dict[str, _Tab] = {}
        self._upcoming: tuple[Snapshot, list[int]] | None = None
        self._picked: set[int] = set()  # the useful rows that were offered among random ones

    def upcoming(self, dataset: Snapshot) -> list[int]:
        """Return the next random rows, in the order in which they will be asked."""
        if self._upcoming is None or self._upcoming[0] is not dataset:
            self._upcoming = dataset, self._sampler.upcoming(dataset, _RESERVED_ROWS)
        return self._upcoming[1]

    def reserved(self, dataset: Snapshot) -> Sequence[int]:
        """Return the next random rows whose predictions no screen may show."""
        return self.upcoming(dataset)[: int(_RESERVED_SHARE * dataset.checked_answers.count(None))]

    def offer(
        self, dataset: Snapshot, useful: Iterable[int], mode: Mode, tab: str, current: int | None
    ) -> list[Offer]:
        """Return the rows to follow the tab's `current` one. No two tabs get the same row."""
        self._tabs[tab] = _Tab(time.monotonic(), current)
        since = time.monotonic() - _LIVE_SECONDS
        live_tabs = [name for name, each in self._tabs.items() if each.last_seen > since]
        on_show = {self._tabs[name].current_row for name in live_tabs}

        def for_this_tab(places: Iterable[int]) -> Iterator[int]:
            for place in places:
                if place not in on_show and live_tabs[place % len(live_tabs)] == tab:
                    yield place

        useful, random = self._candidates(dataset, useful, mode)
        turn = dataset.labelled_count + len(dataset.skipped)
        if current is not None and dataset.answers[current] is None:
            turn += 1
        share = random_share(self._project, dataset)
        split = [] if mode == "random" else self._split_rows(dataset)
        first = (Offer(place, place in dataset.waiting) for place in for_this_tab(split))
        mixed = mix(for_this_tab(useful), for_this_tab(random), share, turn)
        later = (offer for offer in mixed if offer.place not in split)
        offers = [*islice(chain(first, later), _OFFERED_ROWS)]
        picked = {offer.place for offer in offers if not offer.is_random}
        if mode == "mixed":
            self._picked |= picked
        else:
            self._picked -= picked
        return offers

    def answer(self, dataset: Snapshot, key: str, answer: Answer, was_random: bool) -> None:
        """Label a row that was offered. Call it within `Project.changing`."""
        is_drawn, place = self._draw(dataset, key, was_random), dataset.view.place_of(key)
        if not was_random and place in self._picked and dataset.answers[place] is None:
            # The queue picked this row by its text alone, so it can leave the audit's frame.
            self._record(dataset, self._sampler.set_aside(dataset.audit, place))
        how: How = "blind" if is_drawn else "typed"
        edits.set_labels(self._project, dataset, {key: answer}, how, "doubt")

    def skip(self, dataset: Snapshot, key: str, was_random: bool) -> None:
        """Skip a row. A random one still joins the audit, so that hard rows are not left out."""
        self._draw(dataset, key, was_random)
        edits.skip(self._project, dataset, key)

    def _candidates(
        self, dataset: Snapshot, useful: Iterable[int], mode: Mode
    ) -> tuple[Iterable[int], Iterable[int]]:
        """Return the useful rows and the random ones, each in the order in which to ask them."""
        waiting = sorted(dataset.waiting, key=dataset.view.keys.__getitem__)
        paused = [place for place in waiting if self._was_just_skipped(dataset, place)]
        ready = [place for place in waiting if place not in paused]
        if mode == "random":  # An audit that has been drawn is finished first.
            return (), [*ready, *paused] or self.upcoming(dataset)
        reserved = self.reserved(dataset)
        excluded = {*dataset.skipped, *dataset.waiting, *reserved}
        useful = (at for at in useful if dataset.answers[at] is None and at not in excluded)
        if mode == "useful":  # The reserved rows come last, and are not asked as random ones.
            return chain(useful, (place for place in reserved if place not in dataset.skipped)), ()
        return useful, [*ready, *self.upcoming(dataset), *paused]

    def _split_rows(self, dataset: Snapshot) -> list[int]:
        """Return the rows whose label was split. They teach nothing until they have another."""
        return [at for at in dataset.split_rows if not self._was_just_skipped(dataset, at)]

    def _draw(self, dataset: Snapshot, key: str, was_random: bool) -> bool:
        """Add the row to the audit if it is one of the next random rows, and return whether so."""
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
        return bool(
            log and log[-1].how == "skipped" and log[-1].step > self._project.step - _SKIP_STEPS
        )
