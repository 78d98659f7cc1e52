"""What people have said of a row, and the one rule that makes an answer of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from handful.core.codebook import Codebook
from handful.core.examples import Selection

Codes = tuple[int, ...]  # the ids of a row's codes
How = Literal["typed", "blind", "imported", "settled", "skipped", "teacher"]
OWNER = ""  # the author who gives no name


class Judgement(NamedTuple):
    step: int
    question: int
    row: str
    codes: Sequence[int] | None  # None takes the author's label away
    author: str = OWNER
    how: How = "typed"
    overrules: bool = False  # whether it takes the place of everyone's earlier judgements
    basis: int = 0  # the last step that its author could know of
    source: str = ""  # the sheet that it was typed in
    cell: str = ""  # what stood there, by which a repeat is known
    selection: Selection = "unknown"  # how its row came to be labelled


class Opinion(NamedTuple):
    codes: Codes
    judgement: Judgement
    is_split: bool  # whether one of its codes has been split since


class Verdict(NamedTuple):
    codes: Codes | None = None
    opinions: Sequence[Opinion] = ()  # those that stand
    earlier: Codes | None = None  # after a split, the answer that is asked again
    blind_at: int = 0  # the basis of its last blind answer
    is_skipped: bool = False
    selection: Selection = "unknown"

    @property
    def is_disputed(self) -> bool:
        return len({frozenset(opinion.codes) for opinion in self.opinions}) > 1


def opinion_of(judgement: Judgement, codebook: Codebook) -> Opinion | None:
    """A judgement in today's codes. None if it was taken away, or all its codes were deleted."""
    traced = [codebook.trace(code, judgement.basis) for code in judgement.codes or ()]
    codes = tuple(dict.fromkeys(code.id for code, _ in traced if code))
    if judgement.codes is None or (judgement.codes and not codes):
        return None
    return Opinion(codes, judgement, any(is_split for _, is_split in traced))


def resolve(judgements: Iterable[Judgement], codebook: Codebook) -> Verdict:
    """Decide a row's answer from its judgements, in their order.

    Each author's last word stands, once from sheets and once from the page, since neither shows
    the other. Until a dispute is settled the owner's holds, or else the one with the most votes.
    A colleague's answer that lost in a settling does not open the dispute again.
    """
    standing: dict[tuple[str, bool], Judgement] = {}
    is_skipped, blind_at, lost = False, 0, set[frozenset[int]]()
    selection: Selection = "unknown"
    for each in judgements:
        is_skipped |= each.how == "skipped"
        blind_at = max(blind_at, each.basis * (each.how == "blind"))
        if each.overrules:
            weighed = standing.values() if each.how == "settled" else ()
            lost = {frozenset(j.codes) for j in weighed if j.codes is not None}
            standing.clear()
        elif each.author != OWNER and each.codes is not None and frozenset(each.codes) in lost:
            continue
        if each.how != "skipped":
            standing[each.author, bool(each.source)] = each
            # A row keeps the reason for its first label, until it is drawn at random.
            if selection in ("unknown", "bulk") or each.selection == "random" or each.codes is None:
                selection = each.selection
    opinions = [*filter(None, (opinion_of(each, codebook) for each in standing.values()))]
    fresh = [opinion for opinion in opinions if not opinion.is_split]
    if not fresh:
        earlier = opinions[0].codes if opinions else None
        return Verdict(earlier=earlier, is_skipped=is_skipped)
    held = fresh[0]
    if len(fresh) > 1:
        votes = Counter(frozenset(opinion.codes) for opinion in fresh)
        held = max(fresh, key=lambda o: (o.judgement.author == OWNER, votes[frozenset(o.codes)]))
    return Verdict(held.codes, fresh, None, blind_at, selection=selection)
