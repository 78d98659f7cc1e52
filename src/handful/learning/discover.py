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

_MOST_GROUPS = 500
_EXAMPLES = 3  # how many texts are quoted for each group
_BLOCK = 10_000  # how many texts are encoded at once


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

    With `known` texts and their labels, only the groups that no label covers are given. `cells` are
    those of the sheet's other columns. A text's bare form is without handles, links, signatures and
    the names in those cells. A unit is what is grouped: a bare text, or one of its clauses.
    """
    options = options or GroupOptions()
    all_texts = sorted({*texts, *(text for text, _ in known)})
    bare = dict(zip(all_texts, bare_texts(all_texts, cells), strict=True))
    written = {bare[text]: text for text in sorted({*texts}) if not says_nothing(bare[text])}
    _require_enough(len(written), options.count)

    def read(batch: Sequence[str]) -> Floats:
        # Only one of the views is needed, so the others are dropped after each block.
        blocks = (batch[at : at + _BLOCK] for at in range(0, len(batch), _BLOCK))
        return np.concatenate([embed(encoder, block).vectors() for block in blocks])

    units = dict(zip(sorted(written), units_of(sorted(written), read), strict=True))
    # A unit that is a whole text is quoted as it was written, and not in its bare form.
    quoted = {
        each: written[text] if passage == text else passage
        for text, passages in units.items()
        for each, passage in passages.items()
    }
    distinct = sorted(quoted)
    index_of = {each: at for at, each in enumerate(distinct)}
    occurrences = [
        (row, index_of[each])
        for row, text in enumerate(texts)
        for each in units.get(bare[text], ())
    ]
    owners, row_units = np.array(occurrences).T
    is_cut = len(occurrences) > len({*owners})

    vectors = read_bare(distinct, [quoted[each] for each in distinct], read)
    if is_cut:
        vectors = without_sentiment(vectors, read)
    vectors, worded = without_language(vectors, distinct)
    # On matrices this small, further threads would only wait.
    with numpy_threads(1):
        points = with_words(vectors, worded)
        fineness = FOR_PASSAGES if is_cut else FOR_TEXTS
        has_words = np.array([*map(bool, worded)])
        grouping = grouping_of(points, options.count, options.seed, fineness, has_words)
    members = members_of(grouping, np.arange(len(distinct)))

    wanted = [*range(len(members))]
    pairs = [(bare[t], y) for t, answer in known if bare[t].strip() for y in each_label(answer)]
    if pairs:
        if is_cut:
            pairs = _nearest_passages(pairs, units, read)
        targets = np.unique([label_text(y) for _, y in pairs], return_inverse=True)[1]
        examples = Points(read([text for text, _ in pairs]), targets)
        # Coverage is judged by meaning alone, since a label's few examples share few of its words.
        wanted = find_uncovered(grouping_from(grouping.groups, vectors), vectors, examples)

    def count_rows(members: Indices) -> int:
        return len(np.unique(owners[np.isin(row_units, members)]))

    quotes = [readable(quoted[each]) for each in distinct]
    phrases = Phrases(worded, vectors, read)
    proposer = Proposer(phrases, points, quotes, count_rows, options.seed, options.namer)
    proposals = proposer.with_parents(proposer.propose(members, wanted, ()))
    for name in options.split:
        proposals = proposer.split(proposals, name)
    proposals.sort(key=lambda each: -each.group.size)
    return Discovery(
        tuple(replace(group, examples=group.examples[:_EXAMPLES]) for group, _ in proposals),
        _main_groups(
            [each.rows for each in proposals], grouping.typicality, occurrences, len(texts)
        ),
        is_cut,
    )


def _nearest_passages(
    pairs: Sequence[tuple[str, Label]],
    units: Mapping[str, Collection[str]],
    read: Callable[[Sequence[str]], Floats],
) -> list[tuple[str, Label]]:
    """Replace the text of each pair by its passage that is nearest to the label's name."""
    labels = [*dict.fromkeys(label for _, label in pairs)]
    names = read([*map(label_text, labels)])
    names = unit(names - names.mean(axis=0)) if len(labels) > 1 else names
    passages = [[*units.get(text, [text])] for text, _ in pairs]
    vectors = np.split(read([*chain(*passages)]), np.cumsum([*map(len, passages)]))
    return [
        (candidates[(candidate_vectors @ names[labels.index(label)]).argmax()], label)
        for (_, label), candidates, candidate_vectors in zip(pairs, passages, vectors, strict=False)
    ]


def _main_groups(
    members: Sequence[Indices],
    typicality: Floats,
    occurrences: Sequence[tuple[int, int]],
    row_count: int,
) -> tuple[int | None, ...]:
    """Return, for each row, the group that its units are most typical of, if they are in any.

    `members` holds each group's units, and `occurrences` pairs each row with each of its units.
    """
    group_of = {place: group for group, places in enumerate(members) for place in places.tolist()}
    weights = [defaultdict[int, float](float) for _ in range(row_count)]
    for row, place in occurrences:
        if place in group_of:
            weights[row][group_of[place]] += float(typicality[place]) ** 2
    return tuple(max(by_group, key=by_group.__getitem__, default=None) for by_group in weights)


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
