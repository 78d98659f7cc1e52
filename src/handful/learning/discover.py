"""Proposing labels for texts that have none, or that the labels so far do not cover."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.arrays import Floats
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.entities import readable
from handful.core.errors import HandfulError, counted
from handful.core.labels import label_text
from handful.core.machine import numpy_threads
from handful.core.non_answers import says_nothing
from handful.heads.support import Points
from handful.insight.bare_texts import bare_texts
from handful.insight.grouping import grouping_from, grouping_of, with_words
from handful.insight.phrases import Phrases
from handful.insight.proposals import FEWEST_TEXTS, Namer, Proposer, members_of
from handful.insight.topics import Discovery, Group, find_uncovered

_MOST_GROUPS, _EXAMPLES = 500, 3


@dataclass(frozen=True)
class GroupOptions:
    count: int | None = None
    split: Sequence[str] = ()  # the names of groups to divide
    seed: int = 0
    namer: Namer | None = None


def discover_groups(
    encoder: Encoder,
    texts: Sequence[str],
    known: Sequence[tuple[str, Answer | None]] = (),
    cells: Iterable[str] = (),
    options: GroupOptions | None = None,
    embed: Embed = embed_uncached,
) -> Discovery:
    """Group the texts by what they say, and name the groups.

    With `known` texts and their labels, only the groups that no label covers are given. `cells`
    are those of the sheet's other columns.
    """
    options, every = options or GroupOptions(), sorted({*texts, *(text for text, _ in known)})
    bare = dict(zip(every, bare_texts(every, cells), strict=True))
    written = {bare[text]: text for text in sorted({*texts}) if not says_nothing(bare[text])}
    _require_enough(len(written), options.count)

    def read(own: Sequence[str]) -> Floats:
        # A block at a time, since only one of the views is needed.
        blocks = (own[at : at + 10_000] for at in range(0, len(own), 10_000))
        return np.concatenate([embed(encoder, block).vectors() for block in blocks])

    distinct, counts = sorted(written), Counter(bare[text] for text in texts)
    vectors, quotes = read(distinct), [readable(written[text]) for text in distinct]
    with numpy_threads(1):  # more would only spin, on matrices this small
        points = with_words(vectors, distinct)
        grouping = grouping_of(points, options.count, options.seed)
    members = members_of(grouping, np.arange(len(distinct)))
    wanted = [*range(len(members))]
    pairs = [(bare[t], y) for t, answer in known if bare[t].strip() for y in each_label(answer)]
    if pairs:  # by meaning alone, since a label's few examples share few of its words
        targets = np.unique([label_text(y) for _, y in pairs], return_inverse=True)[1]
        examples = Points(read([text for text, _ in pairs]), targets)
        wanted = find_uncovered(grouping_from(grouping.groups, vectors), vectors, examples)
    sizes = np.array([counts[text] for text in distinct])
    phrases = Phrases(distinct, vectors, read)
    proposer = Proposer(phrases, points, quotes, sizes, options.seed, options.namer)
    found = proposer.with_parents(proposer.propose(members, wanted, ()))
    for name in options.split:
        found = proposer.split(found, name)
    found.sort(key=lambda each: -each.group.size)
    places = {distinct[row]: at for at, each in enumerate(found) for row in each.rows.tolist()}
    return Discovery(
        tuple(replace(group, examples=group.examples[:_EXAMPLES]) for group, _ in found),
        tuple(places.get(bare[text]) for text in texts),
    )


def in_families(groups: Sequence[Group]) -> list[Group]:
    """Sort the groups by parent, the largest family first."""
    totals = Counter[str]()
    for group in groups:
        totals[group.parent or group.name] += group.size
    return sorted(groups, key=lambda g: (-totals[g.parent or g.name], g.parent or g.name))


def _require_enough(texts: int, count: int | None) -> None:
    if texts < FEWEST_TEXTS:
        raise HandfulError(
            f"{counted(texts, 'distinct text')} cannot be grouped. Give {FEWEST_TEXTS} or more."
        )
    most = min(texts, _MOST_GROUPS)
    if count is not None and not (isinstance(count, Integral) and 2 <= count <= most):
        raise HandfulError(f"The number of groups is {count!r}. Ask for 2 to {most:,}.")
