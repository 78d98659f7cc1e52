"""From groups of rows to proposed labels: their names, their parents, and their parts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from handful.core.arrays import Floats, Indices
from handful.core.errors import HandfulError, listed, quoted
from handful.core.spelling import spelling_key
from handful.insight.grouping import FOR_PARTS, Grouping, grouping_of
from handful.insight.phrases import Phrases, choose_name
from handful.insight.topics import Group, describe, find_families
from handful.insight.words import distinct_terms

FEWEST_TEXTS = 6
_SHOWN_TO_NAME, _CANDIDATES = 8, 100
_MOST_SHARED = 0.6  # of two examples' words, or the second only repeats the first

# It may give the groups better names and descriptions. Each has more examples than it keeps.
Namer = Callable[[Sequence[Group]], Sequence[Group]]


class Proposal(NamedTuple):
    group: Group
    rows: Indices  # of the distinct texts, the most typical first

    def under(self, parent: str | None) -> "Proposal":
        return Proposal(replace(self.group, parent=parent), self.rows)


@dataclass(frozen=True)
class Proposer:
    phrases: Phrases
    vectors: Floats
    quotes: Sequence[str]
    count_rows: Callable[[Indices], int]  # that have any of some texts
    seed: int
    namer: Namer | None

    def propose(
        self, members: Sequence[Indices], wanted: Sequence[int], taken: Collection[str]
    ) -> list[Proposal]:
        own = [members[at] for at in wanted]
        groups = self._name(own, self.phrases.rank(members, wanted), taken)
        return [*map(Proposal, groups, own)]

    def with_parents(self, found: Sequence[Proposal]) -> list[Proposal]:
        """Near groups get a parent only if they keep using its word, as two on cards do."""
        means = np.array([self.vectors[each.rows].mean(axis=0) for each in found])
        near = find_families(means - self.vectors.mean(axis=0)) if found else []
        names, drafts = {group.name.removesuffix("s") for group, _ in found}, {}
        for family in near:
            shared = self.phrases.find_shared([found[at].rows for at in family], names)
            if shared is not None:
                phrase, children = shared
                drafts[phrase] = family[children]
                names.add(phrase.removesuffix("s"))
        # The children's typical texts take turns.
        members = [_interleave([found[at].rows for at in children]) for children in drafts.values()]
        named = self._name(members, [[phrase] for phrase in drafts], ())
        parents = {
            at: p.name
            for p, children in zip(named, drafts.values(), strict=True)
            for at in children
        }
        return [child.under(parents.get(at)) for at, child in enumerate(found)]

    def split(self, proposals: Sequence[Proposal], name: str) -> list[Proposal]:
        """Its parts come under it, as their parent."""
        key = spelling_key(name)
        matches = (p for p in proposals if key in map(spelling_key, (p.group.name, p.group.label)))
        whole = next(matches, None)
        if whole is None:
            raise HandfulError(
                f"There is no group {quoted(name)} to split. Choose from: "
                f"{listed((group.name for group, _ in proposals), 30)}."
            )
        if len(whole.rows) < FEWEST_TEXTS:
            raise HandfulError(f"The group {quoted(name)} has too few distinct texts to split.")
        grouping = grouping_of(self.vectors[whole.rows], None, self.seed, FOR_PARTS)
        members = members_of(grouping, whole.rows)
        taken = {name for group, _ in proposals for name in (group.name, group.parent or "")}
        parts = self.propose(members, range(len(members)), taken)
        others = [each for each in proposals if each is not whole]
        children = Counter(group.parent for group, _ in others)  # an only child needs no parent
        others = [own if children[own.group.parent] > 1 else own.under(None) for own in others]
        return others + [part.under(whole.group.name) for part in parts]

    def _name(
        self, members: Sequence[Indices], ranks: Sequence[Sequence[str]], taken: Collection[str]
    ) -> list[Group]:
        """No name comes twice, since that would merge its groups."""
        groups, names = [], {*taken}
        for rows, ranked in zip(members, ranks, strict=True):
            words, size = tuple(distinct_terms(ranked)), self.count_rows(rows)
            examples = varied_examples([self.quotes[row] for row in rows[:_CANDIDATES]])
            names.add(name := choose_name(ranked, names))
            groups.append(Group(name, size, words, examples, describe(words or [name])))
        for at, better in enumerate(self.namer(groups) if self.namer else ()):
            if spelling_key(better.name) in map(spelling_key, names - {groups[at].name}):
                better = replace(better, name=f"{better.name} ({groups[at].name})")
            groups[at], names = better, {*names, better.name}
        return groups


def varied_examples(quotes: Sequence[str]) -> tuple[str, ...]:
    """The first few quotes. One that nearly repeats an earlier one is used only to fill up."""
    varied, repeats = dict[str, set[str]](), []
    for quote in quotes:
        words = {*re.findall(r"\w+", quote.casefold())}
        if any(len(words & own) >= _MOST_SHARED * len(words | own) for own in varied.values()):
            repeats.append(quote)
        elif len(varied) < _SHOWN_TO_NAME:
            varied[quote] = words
        else:
            break
    return (*varied, *repeats)[:_SHOWN_TO_NAME]


def members_of(grouping: Grouping, rows: Indices) -> list[Indices]:
    """Each group's part of the `rows` that were grouped, the most typical first."""
    order = np.argsort(-grouping.typicality, kind="stable")
    return [rows[order[grouping.groups[order] == at]] for at in range(grouping.groups.max() + 1)]


def _interleave(parts: Sequence[Indices]) -> Indices:
    turns = np.concatenate([np.arange(len(part)) for part in parts])
    return np.concatenate(parts)[np.argsort(turns, kind="stable")]
