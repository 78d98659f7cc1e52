"""Proposing labels for texts that have none, or that the labels so far do not cover."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.arrays import Floats, Indices, unit
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.entities import readable
from handful.core.errors import HandfulError, counted
from handful.core.labels import Label, label_text
from handful.core.machine import numpy_threads
from handful.core.non_answers import says_nothing
from handful.heads.support import Points
from handful.insight.bare_texts import bare_texts, read_bare
from handful.insight.grouping import FOR_PASSAGES, FOR_TEXTS, grouping_from, grouping_of, with_words
from handful.insight.phrases import Phrases
from handful.insight.proposals import FEWEST_TEXTS, Namer, Proposer, members_of
from handful.insight.topics import Discovery, Group, find_uncovered
from handful.insight.units import units_of, without_language, without_sentiment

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
    """Group the texts, or their passages, by what they say, and name the groups.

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

    units = dict(zip(sorted(written), units_of(sorted(written), read), strict=True))
    # A passage is quoted as it was written, and so is a whole text.
    quoted = {
        u: own if own != text else written[text] for text in units for u, own in units[text].items()
    }
    distinct = sorted(quoted)
    quotes = [readable(quoted[text]) for text in distinct]
    vectors = read_bare(distinct, [quoted[text] for text in distinct], read)
    places = {text: at for at, text in enumerate(distinct)}
    rows = [(row, places[u]) for row, text in enumerate(texts) for u in units.get(bare[text], ())]
    owners, row_units = np.array(rows).T
    is_cut = len(rows) > len({*owners})
    vectors = without_sentiment(vectors, read) if is_cut else vectors
    vectors, worded = without_language(vectors, distinct)
    with numpy_threads(1):  # more would only spin, on matrices this small
        points = with_words(vectors, worded)
        fineness, has_words = FOR_PASSAGES if is_cut else FOR_TEXTS, np.array([*map(bool, worded)])
        grouping = grouping_of(points, options.count, options.seed, fineness, has_words)
    members = members_of(grouping, np.arange(len(distinct)))
    wanted = [*range(len(members))]
    pairs = [(bare[t], y) for t, answer in known if bare[t].strip() for y in each_label(answer)]
    if pairs:  # by meaning alone, since a label's few examples share few of its words
        if is_cut:  # A row's label is taken to cover the passage that is nearest to its name.
            pairs = _nearest_passages(pairs, units, read)
        targets = np.unique([label_text(y) for _, y in pairs], return_inverse=True)[1]
        examples = Points(read([text for text, _ in pairs]), targets)
        wanted = find_uncovered(grouping_from(grouping.groups, vectors), vectors, examples)

    def count_rows(members: Indices) -> int:
        return len(np.unique(owners[np.isin(row_units, members)]))

    phrases = Phrases(worded, vectors, read)
    proposer = Proposer(phrases, points, quotes, count_rows, options.seed, options.namer)
    found = proposer.with_parents(proposer.propose(members, wanted, ()))
    for name in options.split:
        found = proposer.split(found, name)
    found.sort(key=lambda each: -each.group.size)
    return Discovery(
        tuple(replace(group, examples=group.examples[:_EXAMPLES]) for group, _ in found),
        _main_groups([each.rows for each in found], grouping.typicality, rows, len(texts)),
        is_cut,
    )


def _nearest_passages(
    pairs: Sequence[tuple[str, Label]],
    units: Mapping[str, Collection[str]],
    read: Callable[[Sequence[str]], Floats],
) -> list[tuple[str, Label]]:
    labels = [*dict.fromkeys(label for _, label in pairs)]
    names = read([*map(label_text, labels)])
    names = unit(names - names.mean(axis=0)) if len(labels) > 1 else names
    passages = [[*units.get(text, [text])] for text, _ in pairs]
    vectors = np.split(read([*chain(*passages)]), np.cumsum([*map(len, passages)]))
    return [
        (own[(own_vectors @ names[labels.index(label)]).argmax()], label)
        for (_, label), own, own_vectors in zip(pairs, passages, vectors, strict=False)
    ]


def _main_groups(
    members: Sequence[Indices], typicality: Floats, rows: Sequence[tuple[int, int]], count: int
) -> tuple[int | None, ...]:
    """Give each row the group that its units, which `rows` pairs with it, are most typical of."""
    groups = {place: group for group, places in enumerate(members) for place in places.tolist()}
    weights = [defaultdict[int, float](float) for _ in range(count)]
    for row, place in rows:
        if place in groups:
            weights[row][groups[place]] += float(typicality[place]) ** 2
    return tuple(max(own, key=own.__getitem__, default=None) for own in weights)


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
