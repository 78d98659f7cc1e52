"""People's judgements of a row, and the one rule that decides its answer from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from handful.core.answers import Answer, Detail, are_at_odds
from handful.core.codebook import Codebook
from handful.core.examples import Selection

Codes = tuple[int, ...]  # The ids of a row's codes.
How = Literal["typed", "blind", "imported", "settled", "skipped", "teacher"]
OWNER = ""  # The author who gives no name.


class Judgement(NamedTuple):
    """One author's answer for one row, as a project's log stores it."""

    step: int
    question: int
    row: str
    codes: Sequence[int] | None  # None takes the author's label away.
    author: str = OWNER
    how: How = "typed"
    overrules: bool = False  # Whether it takes the place of everyone's earlier judgements.
    basis: int = 0  # The last step that its author could know of.
    source: str = ""  # The sheet that it was typed in, if any.
    cell: str = ""  # What its cell held, so that the same cell is not taken in twice.
    selection: Selection = "unknown"  # How its row came to be labelled.
    details: Sequence[Sequence[str | None]] = ()  # The tone and the marked passage of each code.


class Opinion(NamedTuple):
    """A judgement, translated into the codebook's current codes."""

    codes: Codes
    judgement: Judgement
    is_split: bool  # Whether one of its codes has been split since.
    details: tuple[Detail, ...] = ()  # One for each code, or empty if no code has any.

    @property
    def answer(self) -> Answer:
        """The opinion as an answer whose labels are the ids of its codes."""
        return Answer(self.codes, self.details)


class Verdict(NamedTuple):
    """The answer that a row's judgements add up to. `codes` is None if the row has none."""

    codes: Codes | None = None
    opinions: Sequence[Opinion] = ()  # The opinions that still count.
    earlier: Codes | None = None  # The answer from before a split, while the row is asked again.
    blind_at: int = 0  # The `basis` of the row's last blind judgement.
    is_skipped: bool = False
    selection: Selection = "unknown"
    details: tuple[Detail, ...] = ()  # One for each code, or empty if no code has any.

    @property
    def is_disputed(self) -> bool:
        return are_at_odds([opinion.answer for opinion in self.opinions])


def opinion_of(judgement: Judgement, codebook: Codebook) -> Opinion | None:
    """Translate a judgement into current codes, or give None if it or its codes were removed."""
    traced = [codebook.trace(code, judgement.basis) for code in judgement.codes or ()]
    codes = tuple(dict.fromkeys(code.id for code, _ in traced if code))
    if judgement.codes is None or (judgement.codes and not codes):
        return None
    details: tuple[Detail, ...] = ()
    if judgement.details:
        given = zip(traced, judgement.details, strict=True)
        pairs = ((code.id, Detail._make(detail)) for (code, _), detail in given if code)
        details = Answer.with_details(pairs).given_details
    return Opinion(codes, judgement, any(is_split for _, is_split in traced), details)


def with_answer(judgement: Judgement, codes: Sequence[int], answer: Answer | None) -> Judgement:
    """Return the judgement with this answer. `codes` has the id of each of the answer's labels."""
    if answer is None:
        return judgement._replace(codes=None)
    coded = Answer.with_details(zip(codes, answer.details, strict=True))
    details = [[*detail] for detail in coded.given_details]
    return judgement._replace(codes=[*dict.fromkeys(codes)], details=details)


def _details_of(winner: Opinion, opinions: Sequence[Opinion]) -> tuple[Detail, ...]:
    """Return the winner's details, with any missing tone or passage taken from another opinion."""
    if len(opinions) == 1:
        return winner.details
    details_by_code = [dict(opinion.answer.pairs) for opinion in (winner, *opinions)]

    def detail_of(code: int) -> Detail:
        tones, passages = zip(
            *(details[code] for details in details_by_code if code in details), strict=True
        )
        return Detail(next(filter(None, tones), None), next(filter(None, passages), None))

    return Answer.with_details((code, detail_of(code)) for code in winner.codes).given_details


def _stance(judgement: Judgement) -> frozenset[object]:
    """Return a judgement's codes with their tones, in a form that can be compared."""
    tones = (tone for tone, _ in judgement.details)
    return frozenset(zip_longest(judgement.codes or (), tones))


def resolve(judgements: Iterable[Judgement], codebook: Codebook) -> Verdict:
    """Decide a row's answer from its judgements, in their order.

    Each author's last judgement from a sheet counts, and so does their last from the page, since
    neither shows the other. Until a dispute is settled, the owner's answer wins, or else the one
    with the most votes. A colleague's answer that lost a settled dispute does not open it again.
    """
    standing: dict[tuple[str, bool], Judgement] = {}
    is_skipped, blind_at, lost = False, 0, set[frozenset[object]]()
    selection: Selection = "unknown"
    for each in judgements:
        is_skipped |= each.how == "skipped"
        if each.how == "blind":
            blind_at = max(blind_at, each.basis)
        if each.overrules:
            disputed = standing.values() if each.how == "settled" else ()
            lost = {_stance(j) for j in disputed if j.codes is not None}
            standing.clear()
        elif each.author != OWNER and each.codes is not None and _stance(each) in lost:
            continue
        if each.how != "skipped":
            standing[each.author, bool(each.source)] = each
            # A row keeps the reason for its first label, until it is drawn at random.
            if selection in ("unknown", "bulk") or each.selection == "random" or each.codes is None:
                selection = each.selection
    opinions = [*filter(None, (opinion_of(each, codebook) for each in standing.values()))]
    unsplit = [opinion for opinion in opinions if not opinion.is_split]
    if not unsplit:
        earlier = opinions[0].codes if opinions else None
        return Verdict(earlier=earlier, is_skipped=is_skipped)
    winner = _winner_among(unsplit)
    details = _details_of(winner, unsplit)
    return Verdict(winner.codes, unsplit, blind_at=blind_at, selection=selection, details=details)


def _winner_among(opinions: Sequence[Opinion]) -> Opinion:
    """Return the opinion with the most votes, among the owner's if the owner has any."""
    if len(opinions) == 1:
        return opinions[0]
    votes = Counter(frozenset(opinion.codes) for opinion in opinions)
    owners = [opinion for opinion in opinions if opinion.judgement.author == OWNER]
    return max(owners or opinions, key=lambda opinion: votes[frozenset(opinion.codes)])
