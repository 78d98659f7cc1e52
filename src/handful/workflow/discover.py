"""Proposing labels for texts that have none, or that the labels so far do not cover."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from handful.core.arrays import Floats, Indices
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.entities import readable
from handful.core.errors import HandfulError, counted, listed, quoted
from handful.core.labels import Answer, each_label, label_text
from handful.core.machine import numpy_threads
from handful.core.non_answers import says_nothing
from handful.core.spelling import spelling_key
from handful.heads.support import Points
from handful.insight.bare_texts import bare_texts
from handful.insight.grouping import Grouping, grouping_of, with_words
from handful.insight.phrases import Phrases, choose_name
from handful.insight.topics import Discovery, Group, describe, find_families, uncovered
from handful.insight.words import distinct_terms

FEWEST_TEXTS, _MOST_GROUPS, _MOST_PARTS = 6, 500, 5
_EXAMPLES, _SHOWN_TO_NAME, _PARENT_CANDIDATES = 3, 8, 20

# It may give the groups better names and descriptions. Each has more examples than it keeps.
Namer = Callable[[Sequence[Group]], Sequence[Group]]


@dataclass(frozen=True)
class Wishes:
    count: int | None = None
    split: Sequence[str] = ()  # the names of groups to divide
    seed: int = 0
    namer: Namer | None = None


def discovered(
    encoder: Encoder,
    texts: Sequence[str],
    known: Sequence[tuple[str, Answer]] = (),
    cells: Iterable[str] = (),
    wishes: Wishes | None = None,
    embed: Embed = embed_uncached,
) -> Discovery:
    """With `known` texts and their labels, only the groups that no label covers are given.

    `cells` are those of the sheet's other columns.
    """
    wishes, every = wishes or Wishes(), sorted({*texts, *(text for text, _ in known)})
    bare = dict(zip(every, bare_texts(every, cells), strict=True))
    written = {bare[text]: text for text in sorted({*texts}) if not says_nothing(bare[text])}
    _require_enough(len(written), wishes.count)

    def read(own: Sequence[str]) -> Floats:
        # A block at a time, since only one of the views is needed.
        blocks = (own[at : at + 10_000] for at in range(0, len(own), 10_000))
        return np.concatenate([embed(encoder, block).vectors() for block in blocks])

    distinct, counts = sorted(written), Counter(bare[text] for text in texts)
    pairs = [(bare[t], y) for t, answer in known if bare[t].strip() for y in each_label(answer)]
    both = [*distinct, *(text for text, _ in pairs)]
    vectors, quotes = read(both), [readable(written[text]) for text in distinct]
    with numpy_threads(1):  # more would only spin, on matrices this small
        points, labelled = np.split(with_words(vectors, both), [len(distinct)])
        grouping = grouping_of(points, wishes.count, wishes.seed)
    members, vectors = _members(grouping, np.arange(len(distinct))), vectors[: len(distinct)]
    wanted = [*range(len(members))]
    if pairs:
        targets = np.unique([label_text(y) for _, y in pairs], return_inverse=True)[1]
        wanted = uncovered(grouping, points, Points(labelled, targets))
    sizes = np.array([counts[text] for text in distinct])
    proposer = _Proposer(Phrases(distinct, vectors, read), points, quotes, sizes, wishes)
    found = proposer.with_parents(proposer.propose(members, wanted, ()))
    for name in wishes.split:
        found = proposer.split(found, name)
    found.sort(key=lambda each: -each.group.size)
    places = {distinct[row]: at for at, each in enumerate(found) for row in each.rows.tolist()}
    return Discovery(
        tuple(replace(group, examples=group.examples[:_EXAMPLES]) for group, _ in found),
        tuple(places.get(bare[text]) for text in texts),
    )


def in_families(groups: Sequence[Group]) -> list[Group]:
    """Those of one parent together, the largest family first."""
    totals = Counter[str]()
    for group in groups:
        totals[group.parent or group.name] += group.size
    return sorted(groups, key=lambda g: (-totals[g.parent or g.name], g.parent or g.name))


class _Proposal(NamedTuple):
    group: Group
    rows: Indices  # of the distinct texts, the most typical first


@dataclass(frozen=True)
class _Proposer:
    phrases: Phrases
    vectors: Floats
    quotes: Sequence[str]
    sizes: Indices  # how many rows have each text
    wishes: Wishes

    def propose(
        self, members: Sequence[Indices], wanted: Sequence[int], taken: Collection[str]
    ) -> list[_Proposal]:
        own = [members[at] for at in wanted]
        groups = self._name(own, self.phrases.rank(members, wanted), taken)
        return [*map(_Proposal, groups, own)]

    def with_parents(self, found: Sequence[_Proposal]) -> list[_Proposal]:
        """Near groups get one, if they have a phrase in common to name it by."""
        means = np.array([self.vectors[each.rows].mean(axis=0) for each in found])
        families = find_families(means - self.vectors.mean(axis=0)) if found else []
        # The children's typical texts take turns, and each child has the same say.
        members = [_interleave([found[at].rows for at in family]) for family in families]
        large = [number for number, family in enumerate(families) if len(family) > 1]
        ranks, names = (
            self.phrases.rank(members, large) if large else [],
            {g.name for g, _ in found},
        )
        drafts = {
            number: shared
            for number, ranked in zip(large, ranks, strict=True)
            if (
                shared := self.phrases.shared(
                    ranked[:_PARENT_CANDIDATES], [found[at].rows for at in families[number]], names
                )
            )
        }
        parents = self._name([members[number] for number in drafts], [*drafts.values()], names)
        parent_of = {
            at: own.name
            for n, own in zip(drafts, parents, strict=True)
            for at in families[n].tolist()
        }
        return [
            _Proposal(replace(group, parent=parent_of.get(at)), rows)
            for at, (group, rows) in enumerate(found)
        ]

    def split(self, found: Sequence[_Proposal], name: str) -> list[_Proposal]:
        """Its parts come under it, as their parent."""
        keys = [{spelling_key(group.name), spelling_key(group.label)} for group, _ in found]
        if (
            at := next((at for at, own in enumerate(keys) if spelling_key(name) in own), None)
        ) is None:
            raise HandfulError(
                f"There is no group {quoted(name)} to split. Choose from: "
                f"{listed((group.name for group, _ in found), 30)}."
            )
        (whole, rows), others = found[at], [*found[:at], *found[at + 1 :]]
        if len(rows) < FEWEST_TEXTS:
            raise HandfulError(f"The group {quoted(name)} has too few distinct texts to split.")
        members = _members(
            grouping_of(self.vectors[rows], None, self.wishes.seed, _MOST_PARTS), rows
        )
        taken = {name for group, _ in found for name in (group.name, group.parent or "")}
        parts = self.propose(members, range(len(members)), taken)
        family = [each for each in others if each.group.parent == whole.parent]
        if len(family) == 1:  # an only child needs no parent
            others = [each for each in others if each is not family[0]]
            others.append(_Proposal(replace(family[0].group, parent=None), family[0].rows))
        return others + [_Proposal(replace(part, parent=whole.name), own) for part, own in parts]

    def _name(
        self, members: Sequence[Indices], ranks: Sequence[Sequence[str]], taken: Collection[str]
    ) -> list[Group]:
        """No name comes twice, since that would merge its groups."""
        groups, names = [], {*taken}
        for rows, ranked in zip(members, ranks, strict=True):
            words, size = tuple(distinct_terms(ranked)), int(self.sizes[rows].sum())
            examples = tuple(self.quotes[row] for row in rows[:_SHOWN_TO_NAME])
            names.add(name := choose_name(ranked, names))
            groups.append(Group(name, size, words, examples, describe(words or [name])))
        for at, better in enumerate(self.wishes.namer(groups) if self.wishes.namer else ()):
            if spelling_key(better.name) in map(spelling_key, names - {groups[at].name}):
                better = replace(better, name=f"{better.name} ({groups[at].name})")
            groups[at], names = better, {*names, better.name}
        return groups


def _members(grouping: Grouping, rows: Indices) -> list[Indices]:
    """Each group's part of the `rows` that were grouped, the most typical first."""
    order = np.argsort(-grouping.typicality, kind="stable")
    return [rows[order[grouping.groups[order] == at]] for at in range(grouping.groups.max() + 1)]


def _interleave(parts: Sequence[Indices]) -> Indices:
    turns = np.concatenate([np.arange(len(part)) for part in parts])
    return np.concatenate(parts)[np.argsort(turns, kind="stable")]


def _require_enough(texts: int, count: int | None) -> None:
    if texts < FEWEST_TEXTS:
        raise HandfulError(
            f"{counted(texts, 'distinct text')} cannot be grouped. Give {FEWEST_TEXTS} or more."
        )
    most = min(texts, _MOST_GROUPS)
    if count is not None and not (isinstance(count, Integral) and 2 <= count <= most):
        raise HandfulError(f"The number of groups is {count!r}. Ask for 2 to {most:,}.")
