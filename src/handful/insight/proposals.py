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
_MOST_EXAMPLES, _CANDIDATES = 8, 100
_MOST_SHARED = 0.6  # An example repeats another if the two share this much of their words.

# A namer returns the groups with better names and descriptions, written from their examples.
Namer = Callable[[Sequence[Group]], Sequence[Group]]


class Proposal(NamedTuple):
    group: Group
    rows: Indices  # indices into the distinct texts, the most typical first

    def under(self, parent: str | None) -> "Proposal":
        return Proposal(replace(self.group, parent=parent), self.rows)


@dataclass(frozen=True)
class Proposer:
    """Names groups of texts as labels, gives them parents, and splits them."""

    phrases: Phrases
    vectors: Floats
    quotes: Sequence[str]
    count_rows: Callable[[Indices], int]  # counts the sheet's rows that hold any of these texts
    seed: int
    namer: Namer | None

    def propose(
        self, members: Sequence[Indices], wanted: Sequence[int], taken: Collection[str]
    ) -> list[Proposal]:
        """Propose a label for each `wanted` group, with a name that is not `taken`."""
        wanted_members = [members[at] for at in wanted]
        groups = self._name(wanted_members, self.phrases.rank(members, wanted), taken)
        return [*map(Proposal, groups, wanted_members)]

    def with_parents(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        """Put similar groups under a parent, if they all keep using one phrase, such as "card"."""
        means = np.array([self.vectors[each.rows].mean(axis=0) for each in proposals])
        families = find_families(means - self.vectors.mean(axis=0)) if proposals else []
        names, drafts = {group.name.removesuffix("s") for group, _ in proposals}, {}
        for family in families:
            shared = self.phrases.find_shared([proposals[at].rows for at in family], names)
            if shared is not None:
                phrase, children = shared
                drafts[phrase] = family[children]
                names.add(phrase.removesuffix("s"))
        # A parent's examples are drawn from each of its children in turn.
        members = [
            _interleave([proposals[at].rows for at in children]) for children in drafts.values()
        ]
        named = self._name(members, [[phrase] for phrase in drafts], ())
        parents = {
            at: parent.name
            for parent, children in zip(named, drafts.values(), strict=True)
            for at in children
        }
        return [child.under(parents.get(at)) for at, child in enumerate(proposals)]

    def split(self, proposals: Sequence[Proposal], name: str) -> list[Proposal]:
        """Replace the named proposal by its parts, which have it as their parent."""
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
        # A group that is left as an only child needs no parent.
        children = Counter(group.parent for group, _ in others)
        others = [each if children[each.group.parent] > 1 else each.under(None) for each in others]
        return others + [part.under(whole.group.name) for part in parts]

    def _name(
        self, members: Sequence[Indices], ranks: Sequence[Sequence[str]], taken: Collection[str]
    ) -> list[Group]:
        """Name and describe each group. No name is given twice, since that would merge groups."""
        groups, names = [], {*taken}
        for rows, ranked in zip(members, ranks, strict=True):
            words, size = tuple(distinct_terms(ranked)), self.count_rows(rows)
            examples = varied_examples([self.quotes[row] for row in rows[:_CANDIDATES]])
            name = choose_name(ranked, names)
            names.add(name)
            groups.append(Group(name, size, words, examples, describe(words or [name])))
        for at, better in enumerate(self.namer(groups) if self.namer else ()):
            if spelling_key(better.name) in map(spelling_key, names - {groups[at].name}):
                better = replace(better, name=f"{better.name} ({groups[at].name})")
            groups[at], names = better, {*names, better.name}
        return groups


def varied_examples(quotes: Sequence[str]) -> tuple[str, ...]:
    """Return the first few quotes. A near repeat of an earlier one is used only to fill up."""
    varied, repeats = dict[str, set[str]](), []
    for quote in quotes:
        words = {*re.findall(r"\w+", quote.casefold())}
        if any(
            len(words & earlier) >= _MOST_SHARED * len(words | earlier)
            for earlier in varied.values()
        ):
            repeats.append(quote)
        elif len(varied) < _MOST_EXAMPLES:
            varied[quote] = words
        else:
            break
    return (*varied, *repeats)[:_MOST_EXAMPLES]


def members_of(grouping: Grouping, rows: Indices) -> list[Indices]:
    """Return each group's part of the `rows` that were grouped, the most typical first."""
    order = np.argsort(-grouping.typicality, kind="stable")
    return [rows[order[grouping.groups[order] == at]] for at in range(grouping.groups.max() + 1)]


def _interleave(parts: Sequence[Indices]) -> Indices:
    turns = np.concatenate([np.arange(len(part)) for part in parts])
    return np.concatenate(parts)[np.argsort(turns, kind="stable")]
