"""How useful rows, which teach the model most, are mixed with random ones for the audit."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from handful.project.project import Project
from handful.project.snapshot import Snapshot

Mode = Literal["mixed", "useful", "random"]
# The share of random rows rises once this many rows have been labelled outside the audit. Useful
# rows gain most at first, and this makes 160 of the first 200 random. Chosen on development sheets.
_EARLY_LABELS, _EARLY_RANDOM_SHARE, _LATER_RANDOM_SHARE = 35, 0.35, 0.97
# A new label causes the earlier random rows to be asked again. So no random row is offered until
# this many rows have been labelled without making a new label.
_SETTLING_LABELS = 8
# The fractional parts of the golden ratio's multiples spread evenly, so the two kinds alternate.
_GOLDEN = (5**0.5 - 1) / 2


class Offer(NamedTuple):
    place: int
    is_random: bool


def random_share(project: Project, dataset: Snapshot) -> float:
    """Return the share of the next rows that should be random ones."""
    if len(dataset.labels) < 2 or _labels_since_a_new_one(project, dataset) < _SETTLING_LABELS:
        return 0.0
    outside_audit = len(dataset.labelled) - len(dataset.audit.sample)
    return _EARLY_RANDOM_SHARE if outside_audit < _EARLY_LABELS else _LATER_RANDOM_SHARE


def mix(useful: Iterable[int], random: Iterable[int], share: float, turn: int) -> Iterator[Offer]:
    """Interleave useful and random rows, with this `share` of random ones.

    `turn` is how far into the pattern to start. When one kind runs out, the other goes on.
    """
    taken: set[int] = set()

    def offers(places: Iterable[int], is_random: bool) -> Iterator[Offer]:
        return (Offer(place, is_random) for place in places if place not in taken)

    useful_offers, random_offers = offers(useful, False), offers(random, True)
    while True:
        if turn * _GOLDEN % 1 < share:
            offer = next(chain(random_offers, useful_offers), None)
        else:
            offer = next(chain(useful_offers, random_offers), None)
        if offer is None:
            return
        taken.add(offer.place)
        turn += 1
        yield offer


def _labels_since_a_new_one(project: Project, dataset: Snapshot) -> float:
    """Count the rows that have been labelled since the newest label was made.

    The count is infinite unless that label was made on the page, while labelling a row.
    """
    newest = max(code.born for code in dataset.codebook.live)
    steps = [log[-1].step for log in project.judgements[dataset.question.id].values()]
    is_from_page = any(step.step == newest and step.page for step in reversed(project.steps))
    if not (is_from_page and newest in steps):
        return float("inf")
    return sum(step > newest for step in steps)
