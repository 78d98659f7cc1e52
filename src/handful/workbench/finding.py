"""Finding rows: by word or meaning, by label, source and doubt, and those that need fixing."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.arrays import Floats, Indices, Mask
from handful.core.context import select
from handful.core.errors import HandfulError
from handful.core.labels import parent_of
from handful.core.notices import suppress_notices
from handful.core.predictions import Prediction, PredictOptions
from handful.insight.label_checks import Overlap, Suspect, overlaps, suspects
from handful.insight.topics import Group
from handful.learning.discover import GroupOptions, discover_groups
from handful.learning.predict import predictions
from handful.learning.report import diagnostics_of
from handful.learning.session import Session, Solution
from handful.project.snapshot import Snapshot

_DOUBTFUL = 0.6  # as a confidence
_MOST_GROUPED, _MOST_BY_MEANING = 3000, 200
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Query:
    words: str = ""
    by_meaning: bool = False
    labels: Sequence[str] = ()
    source: str = ""  # "person", "model", "skipped", "teacher", or where that "disagrees"
    doubt: str = ""  # "doubtful" or "sure", which also orders the rows
    keys: Sequence[str] | None = None  # in this order
    places: Sequence[int] | None = None


@dataclass(frozen=True)
class Answers:
    """The model's answers, for the rows that show one: not a person's rows, nor an audit's."""

    labels: Sequence[str]
    probabilities: Floats  # [T, N]
    chosen: Mask  # [T, N]
    confidences: Floats  # [T]
    shown: Mask  # [T]


def answers_of(dataset: Snapshot, solution: Solution | None, hidden: Sequence[int]) -> Answers:
    """The predictions that may be shown. The `hidden` rows are soon to be asked blind."""
    count = len(dataset.texts)
    if solution is None or len(solution.answered) != count:
        empty = np.zeros((count, 0))
        return Answers((), empty, empty.astype(bool), np.zeros(count), np.zeros(count, bool))
    rule, scores = solution.model.head.rule, solution.probabilities
    shown = solution.answered & np.array([answer is None for answer in dataset.answers])
    shown[[*dataset.waiting, *hidden]] = False
    labels = [*map(str, solution.model.labels)]
    chosen = rule.chosen(scores) & shown[:, None]
    return Answers(labels, scores, chosen, rule.confidences(scores), shown)


def filter_rows(
    dataset: Snapshot, answers: Answers, query: Query, session: Callable[[], Session]
) -> Indices:
    kept = np.array([answer is not None for answer in dataset.answers])
    places = np.arange(len(kept))
    by_source = {
        "person": kept,
        "model": answers.shown,
        "skipped": np.isin(places, [*dataset.skipped]) & ~kept,
    }
    if query.source in ("teacher", "disagrees"):
        agrees = teacher_agreement(dataset, answers)
        rows = [at for at in agrees if query.source == "teacher" or not agrees[at]]
        by_source[query.source] = np.isin(places, rows)
    kept = by_source.get(query.source, places >= 0).copy()
    if query.labels:
        wanted = {y for y in map(str, dataset.labels) if {y, parent_of(y)} & {*query.labels}}
        given = [not wanted.isdisjoint(map(str, each_label(answer))) for answer in dataset.answers]
        predicted = answers.chosen[:, [y in wanted for y in answers.labels]].any(axis=1)
        kept &= np.array(given) | predicted
    if query.doubt:
        is_sure = query.doubt == "sure"
        kept &= answers.shown & ((answers.confidences >= _DOUBTFUL) == is_sure)
        places = np.argsort(-answers.confidences if is_sure else answers.confidences, kind="stable")
    if query.keys is not None:
        place_of = dataset.view.places
        places = np.array([place_of[key] for key in query.keys if key in place_of], int)
    if query.places is not None:
        places = places[np.isin(places, query.places)]
    places = places[kept[places]]
    if query.by_meaning and query.words.strip():
        return _by_meaning(session(), places, query.words)
    if words := _fold(query.words).split():
        texts = (_fold(dataset.texts[place]) for place in places)
        places = places[np.array([all(word in text for word in words) for text in texts], bool)]
    return np.asarray(places)


def teacher_agreement(dataset: Snapshot, answers: Answers) -> dict[int, bool]:
    """For each row that may show a teacher's answer, whether its label is the same."""
    found, waiting = {}, {*dataset.waiting}
    for place, text in enumerate(dataset.texts if dataset.hints else ()):
        if text not in dataset.hints or place in waiting:
            continue
        said = {*map(str, each_label(dataset.hints[text]))}
        if (given := dataset.answers[place]) is not None:
            found[place] = said == {*map(str, each_label(given))}
        elif answers.shown[place]:
            found[place] = said == {*compress(answers.labels, answers.chosen[place])}
    return found


def _fold(text: str) -> str:
    """Drop capitals and accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _by_meaning(session: Session, places: Indices, words: str) -> Indices:
    places = places[session.read[places]]
    asked = session.embed(session.encoder, [words]).vectors()[0]
    nearest: Indices = places[np.argsort(-session.likeness(asked)[places], kind="stable")]
    return nearest[:_MOST_BY_MEANING]


def propose_groups(
    dataset: Snapshot, session: Session, options: GroupOptions
) -> list[tuple[Group, list[int]]]:
    """Group the rows read so far. Each group has its rows' places, and its size in the sheet."""
    places = np.sort(session.read_so_far[:_MOST_GROUPED]).tolist()
    rows = zip(dataset.texts, dataset.answers, strict=True)
    known = [(text, answer) for text, answer in rows if each_label(answer)]
    taught = {label for _, answer in known for label in each_label(answer)}
    known += [
        (text or str(label), Answer((label,)))
        for label, text in dataset.labels.items()
        if label not in taught
    ]
    texts = [dataset.texts[place] for place in places]
    found = discover_groups(
        session.encoder, texts, known, dataset.view.other_cells, options, session.embed
    )
    scale, groups = len(session.order) / len(places), np.array(found.assignments)
    return [
        (replace(group, size=round(scale * group.size)), np.array(places)[groups == at].tolist())
        for at, group in enumerate(found.groups)
    ]


def faults_of(solution: Solution | None) -> tuple[list[Overlap], list[Suspect]]:
    if solution and solution.model.examples.kind.is_single and solution.model.examples.texts:
        diagnostics = diagnostics_of(solution.model)
        if len(diagnostics.held_out.rows):
            return overlaps(diagnostics), suspects(diagnostics)
    return [], []


def explanation_of(
    dataset: Snapshot, solution: Solution | None, place: int, hidden: Sequence[int]
) -> Prediction:
    if solution is None or place in (*dataset.waiting, *hidden) or not dataset.texts[place]:
        raise HandfulError("This row has no answer to explain.")
    with suppress_notices():
        options = PredictOptions(explain=True)
        texts, contexts = [dataset.texts[place]], select(dataset.contexts, [place])
        return next(predictions(solution.model, texts, 1, options, contexts=contexts))
