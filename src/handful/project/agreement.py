"""Measures of how far the people who labelled a project agree."""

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
    """A row whose authors disagree, with its number in the project's sheets and their labels."""

    row: int
    text: str
    labels: dict[str, Label | tuple[Label, ...]]


@dataclass(frozen=True)
class ProjectAgreement(Agreement):
    """The agreement among all authors, and the rows that are still disputed.

    With more than two authors, `same` and `kappa` are the means over their `pairs`.
    """

    pairs: Sequence[PairAgreement]
    disputes: Sequence[Dispute]


def agreement_in(project: Project, dataset: Snapshot) -> ProjectAgreement:
    """Measure how far the authors agree on one question, and list its open disputes."""
    keys = [*project.judgements[dataset.question.id]]
    columns = {
        author or "you": [answers.get(key) for key in keys]
        for author, answers in _independent_answers(project, dataset).items()
    }
    pairs = [
        PairAgreement(**vars(agreement_of(columns[one], columns[other])), authors=(one, other))
        for one, other in combinations(columns, 2)
        if any(None not in pair for pair in zip(columns[one], columns[other], strict=True))
    ]
    disputes = [_dispute_at(dataset, place) for place in dataset.disputes]
    if not (pairs or disputes):
        raise HandfulError(
            "No row has labels from two people. Write a sheet for a colleague with `handful agree "
            "PROJECT --sample 50 -o FILE`, and add it back with --as NAME."
        )
    whole = agreement_among([*columns.values()], pairs) if pairs else Agreement(0, 1.0, None, None)
    return ProjectAgreement(**vars(whole), pairs=pairs, disputes=disputes)


def _independent_answers(project: Project, dataset: Snapshot) -> dict[str, dict[str, Answer]]:
    """Map each author to their answers, by the rows' keys.

    An author's last answer before a dispute was settled counts, or else their first one after it.
    """
    by_author: dict[str, dict[str, Answer]] = defaultdict(dict)
    for key, judgements in project.judgements[dataset.question.id].items():
        is_settled = False
        for judgement in judgements:
            so_far = [answers[key] for answers in by_author.values() if key in answers]
            is_settled |= judgement.overrules and are_at_odds(so_far)
            if is_settled and (judgement.overrules or key in by_author[judgement.author]):
                continue
            if judgement.how != "skipped":
                by_author[judgement.author].pop(key, None)
                opinion = opinion_of(judgement, dataset.codebook)
                if opinion and not opinion.is_split:
                    by_author[judgement.author][key] = opinion.answer
    return by_author


def _dispute_at(dataset: Snapshot, place: int) -> Dispute:
    labels = {
        side.name: side.answer.labels[0]
        if dataset.kind.is_single
        else (*side.answer.written(False),)
        for side in dataset.disputes[place]
    }
    return Dispute(dataset.view.rows[place].number, dataset.texts[place], labels)
