"""What people have said of a row, and the one rule that makes an answer of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from handful.core.answers import Answer, Detail, are_at_odds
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
    details: Sequence[Sequence[str | None]] = ()  # for each code, its tone and its marked passage


class Opinion(NamedTuple):
    codes: Codes
    judgement: Judgement
    is_split: bool  # whether one of its codes has been split since
    details: tuple[Detail, ...] = ()  # for each code, unless none has any

    @property
    def answer(self) -> Answer:
        """With the codes' ids for its labels."""
        return Answer(self.codes, self.details)


class Verdict(NamedTuple):
    codes: Codes | None = None
    opinions: Sequence[Opinion] = ()  # those that stand
    earlier: Codes | None = None  # after a split, the answer that is asked again
    blind_at: int = 0  # the basis of its last blind answer
    is_skipped: bool = False
    selection: Selection = "unknown"
    details: tuple[Detail, ...] = ()  # for each code, unless none has any

    @property
    def is_disputed(self) -> bool:
        return are_at_odds([opinion.answer for opinion in self.opinions])


def opinion_of(judgement: Judgement, codebook: Codebook) -> Opinion | None:
    """A judgement in today's codes. None if it was taken away, or all its codes were deleted."""
    traced = [codebook.trace(code, judgement.basis) for code in judgement.codes or ()]
    codes = tuple(dict.fromkeys(code.id for code, _ in traced if code))
    if judgement.codes is None or (judgement.codes and not codes):
        return None
    details: tuple[Detail, ...] = ()
    if judgement.details:
        said = zip(traced, judgement.details, strict=True)
        pairs = ((code.id, Detail._make(detail)) for (code, _), detail in said if code)
        details = Answer.with_details(pairs).given_details
    return Opinion(codes, judgement, any(is_split for _, is_split in traced), details)


def with_answer(judgement: Judgement, codes: Sequence[int], answer: Answer | None) -> Judgement:
    """Give a judgement an answer, with the code of each of its labels."""
    if answer is None:
        return judgement._replace(codes=None)
    coded = Answer.with_details(zip(codes, answer.details, strict=True))
    details = [[*detail] for detail in coded.given_details]
    return judgement._replace(codes=[*dict.fromkeys(codes)], details=details)


def _details_of(held: Opinion, opinions: Sequence[Opinion]) -> tuple[Detail, ...]:
    """Where the answer that holds gives a label no tone or passage, another's stands in."""
    if len(opinions) == 1:
        return held.details
    said = [dict(opinion.answer.pairs) for opinion in (held, *opinions)]

    def detail_of(code: int) -> Detail:
        tones, passages = zip(*(each[code] for each in said if code in each), strict=True)
        return Detail(next(filter(None, tones), None), next(filter(None, passages), None))

    return Answer.with_details((code, detail_of(code)) for code in held.codes).given_details


def _stance(judgement: Judgement) -> frozenset[object]:
    tones = (tone for tone, _ in judgement.details)
    return frozenset(zip_longest(judgement.codes or (), tones))


def resolve(judgements: Iterable[Judgement], codebook: Codebook) -> Verdict:
    """Decide a row's answer from its judgements, in their order.

    Each author's last word stands, once from sheets and once from the page, since neither shows
    the other. Until a dispute is settled the owner's holds, or else the one with the most votes.
    A colleague's answer that lost in a settling does not open the dispute again.
    """
    standing: dict[tuple[str, bool], Judgement] = {}
    is_skipped, blind_at, lost = False, 0, set[frozenset[object]]()
    selection: Selection = "unknown"
    for each in judgements:
        is_skipped |= each.how == "skipped"
        blind_at = max(blind_at, each.basis * (each.how == "blind"))
        if each.overrules:
            weighed = standing.values() if each.how == "settled" else ()
            lost = {_stance(j) for j in weighed if j.codes is not None}
            standing.clear()
        elif each.author != OWNER and each.codes is not None and _stance(each) in lost:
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
    return Verdict(held.codes, fresh, None, blind_at, False, selection, _details_of(held, fresh))
