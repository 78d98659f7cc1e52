"""The rows to label next: useful ones, which teach most, and random ones, which also measure."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from handful.project.project import Project
from handful.project.snapshot import Snapshot

Mode = Literal["mixed", "useful", "random"]
# Until so many rows have been labelled to teach, this share is random, and then that one. Useful
# rows gain most at first, and this makes 160 of the first 200 random. Chosen on development sheets.
_TAUGHT, _RANDOM_SHARES = 35, (0.35, 0.97)
# A new label has earlier random rows asked again, so they wait until so many rows needed none.
_SETTLING = 8
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, so the two kinds alternate


class Offer(NamedTuple):
    place: int
    is_random: bool


def random_share(project: Project, dataset: Snapshot) -> float:
    if len(dataset.labels) < 2 or _labels_since_a_new_one(project, dataset) < _SETTLING:
        return 0.0
    taught = len(dataset.labelled) - len(dataset.audit.sample)
    return _RANDOM_SHARES[taught >= _TAUGHT]


def mix(useful: Iterable[int], random: Iterable[int], share: float, turn: int) -> Iterator[Offer]:
    """Interleave the two kinds, from this `turn` on. When one runs out, the other goes on."""
    taken: set[int] = set()

    def offers(places: Iterable[int], is_random: bool) -> Iterator[Offer]:
        return (Offer(place, is_random) for place in places if place not in taken)

    kinds = [offers(useful, False), offers(random, True)]
    while offer := next(chain(*kinds[:: -1 if turn * _GOLDEN % 1 < share else 1]), None):
        taken.add(offer.place)
        turn += 1
        yield offer


def _labels_since_a_new_one(project: Project, dataset: Snapshot) -> float:
    """The rows labelled since a label was made for a row. Infinite if it was named beforehand."""
    newest = max(code.born for code in dataset.codebook.live)
    steps = [log[-1].step for log in project.judgements[dataset.question.id].values()]
    is_from_page = any(step.step == newest and step.page for step in reversed(project.steps))
    if not (is_from_page and newest in steps):
        return float("inf")
    return sum(step > newest for step in steps)
