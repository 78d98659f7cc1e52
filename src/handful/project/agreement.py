"""How far the people who labelled a project agree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from handful.core.answers import Answer, are_at_odds
from handful.core.errors import HandfulError
from handful.core.judgements import opinion_of
from handful.core.labels import Label
from handful.insight.agreement import Agreement, agreement_among, agreement_of
from handful.project.project import Project
from handful.project.snapshot import Snapshot


@dataclass(frozen=True)
class PairAgreement(Agreement):
    authors: tuple[str, str]


@dataclass(frozen=True)
class Dispute:
    """A row to settle: its number in the project's sheets, and what each author says."""

    row: int
    text: str
    labels: dict[str, Label | tuple[Label, ...]]


@dataclass(frozen=True)
class ProjectAgreement(Agreement):
    """With more than two authors, `same` and `kappa` are the means over their `pairs`."""

    pairs: Sequence[PairAgreement]
    disputes: Sequence[Dispute]


def agreement_in(project: Project, dataset: Snapshot) -> ProjectAgreement:
    """Compare each author's last answer before any settling, or else their first after it."""
    said: dict[str, dict[str, Answer]] = defaultdict(dict)
    for key, log in project.judgements[dataset.question.id].items():
        is_settled = False
        for each in log:
            is_disputed = are_at_odds([own[key] for own in said.values() if key in own])
            is_settled |= each.overrules and is_disputed
            if is_settled and (each.overrules or key in said[each.author]):
                continue
            if each.how != "skipped":
                said[each.author].pop(key, None)
                if (opinion := opinion_of(each, dataset.codebook)) and not opinion.is_split:
                    said[each.author][key] = opinion.answer
    keys = [*project.judgements[dataset.question.id]]
    columns = {author or "you": [*map(answers.get, keys)] for author, answers in said.items()}
    pairs = [
        PairAgreement(**vars(agreement_of(columns[one], columns[other])), authors=(one, other))
        for one, other in combinations(columns, 2)
        if any(None not in pair for pair in zip(columns[one], columns[other], strict=True))
    ]
    rows, is_single = dataset.view.rows, dataset.kind.is_single
    disputes = [
        Dispute(
            rows[at].number,
            dataset.texts[at],
            {
                s.name: s.answer.labels[0] if is_single else (*s.answer.written(False),)
                for s in sides
            },
        )
        for at, sides in dataset.disputes.items()
    ]
    if not (pairs or disputes):
        raise HandfulError(
            "No row has labels from two people. Write a sheet for a colleague with `handful agree "
            "PROJECT --sample 50 -o FILE`, and add it back with --as NAME."
        )
    whole = agreement_among([*columns.values()], pairs) if pairs else Agreement(0, 1.0, None, None)
    return ProjectAgreement(**vars(whole), pairs=pairs, disputes=disputes)
