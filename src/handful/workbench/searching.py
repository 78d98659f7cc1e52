"""Finding rows: by word or meaning, by label, source and doubt, and those that need fixing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np

from handful.core.answers import Answer, Tone, each_label
from handful.core.arrays import Indices, Mask
from handful.core.context import select
from handful.core.errors import HandfulError
from handful.core.labels import parent_of
from handful.core.notices import suppress_notices
from handful.core.predictions import Prediction, PredictOptions
from handful.insight.label_checks import Overlap, Suspect, overlaps, suspects
from handful.insight.topics import Group
from handful.learning import predict
from handful.learning.discover import GroupOptions, discover_groups
from handful.learning.report import diagnostics_of
from handful.learning.session import Session, Solution
from handful.project.snapshot import Snapshot
from handful.workbench.predictions import Predictions

# Whose label a row has, or what it waits for. A `teacher` has answered it, or `disagrees`.
Source = Literal["", "person", "model", "doubtful", "waiting", "teacher", "disagrees"]
Wait = Literal["disputed", "split", "again", "drawn", "skipped"]

_MOST_GROUPED, _MOST_BY_MEANING = 3000, 200
# Accents, and the marks of Hebrew and Arabic, which people leave out when they type a search.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_ARABIC_VARIANTS = str.maketrans("ٱىیکة", "اييكه")


@dataclass(frozen=True)
class Query:
    words: str = ""
    by_meaning: bool = False
    like: str = ""  # the key of a row, whose text then takes the place of the words
    topics: Sequence[int] = ()  # the ids of labels
    themes: Sequence[int] = ()  # the ids of labels that stand for their whole family
    tone: Tone | None = None
    source: Source = ""
    surest_first: bool = False
    places: Sequence[int] | None = None


def filter_rows(
    dataset: Snapshot,
    predictions: Predictions,
    query: Query,
    kept: Mask,
    session: Callable[[], Session],
) -> Indices:
    """Return the places of the `kept` rows that match, in the order in which to list them."""
    places = _from_source(dataset, predictions, query)
    if query.places is not None:
        places = places[np.isin(places, query.places)]
    places = places[kept[places]]
    if query.topics or query.themes or query.tone:
        places = _with_labels(dataset, predictions, query, places)
    if query.like:
        return _by_meaning(session(), places, dataset.texts[dataset.view.place_of(query.like)])
    if query.by_meaning and query.words.strip():
        return _by_meaning(session(), places, query.words)
    if words := _fold(query.words).split():
        texts = (_fold(dataset.texts[place]) for place in places.tolist())
        places = places[np.array([all(word in text for word in words) for text in texts], bool)]
    return places


def waiting_rows(dataset: Snapshot) -> dict[int, Wait]:
    """Map each row that waits for a person to the reason, the most pressing first."""
    reasons: list[tuple[Wait, Iterable[int]]] = [
        ("disputed", dataset.disputes),
        ("split", dataset.split_rows),
        ("again", dataset.audit.again),
        ("skipped", (at for at in sorted(dataset.skipped) if dataset.answers[at] is None)),
        ("drawn", dataset.waiting),
    ]
    waiting: dict[int, Wait] = {}
    for reason, places in reasons:
        waiting |= {place: reason for place in places if place not in waiting}
    return waiting


def teacher_agreement(dataset: Snapshot, predictions: Predictions) -> dict[int, bool]:
    """For each row that may show a teacher's answer, say whether its label is the same."""
    agrees = {}
    for place, text in enumerate(dataset.texts if dataset.hints else ()):
        if text not in dataset.hints or place in predictions.blind:
            continue
        said = {*map(str, each_label(dataset.hints[text]))}
        if (given := dataset.answers[place]) is not None:
            agrees[place] = said == {*map(str, each_label(given))}
        elif predictions.shown[place]:
            agrees[place] = said == {*compress(predictions.labels, predictions.chosen[place])}
    return agrees


def _from_source(dataset: Snapshot, predictions: Predictions, query: Query) -> Indices:
    match query.source:
        case "person":
            return np.flatnonzero(predictions.is_labelled)
        case "waiting":
            return np.array([*waiting_rows(dataset)], int)
        case "teacher" | "disagrees":
            agrees = teacher_agreement(dataset, predictions)
            return np.array(
                [at for at in agrees if query.source == "teacher" or not agrees[at]], int
            )
        case "doubtful":
            order = np.argsort(predictions.confidences, kind="stable")
            return np.asarray(order[predictions.doubtful[order]])
        case "model":
            order = np.argsort(-predictions.confidences * query.surest_first, kind="stable")
            return np.asarray(order[predictions.shown[order]])
    return np.arange(len(dataset.texts))


def _with_labels(
    dataset: Snapshot, predictions: Predictions, query: Query, places: Indices
) -> Indices:
    """A label is asked for by its id, so a filter follows it through a rename or a merge."""

    def labels_of(ids: Sequence[int]) -> set[str]:
        codes = (dataset.codebook.trace(code, 0)[0] for code in ids)
        return {str(code.label) for code in codes if code}

    families = {parent_of(label) or label for label in labels_of(query.themes)}
    every = {*map(str, dataset.labels)}
    wanted = labels_of(query.topics) | {y for y in every if (parent_of(y) or y) in families}
    wanted = wanted if query.topics or query.themes else every
    chosen = predictions.chosen[places] & np.array([y in wanted for y in predictions.labels], bool)
    matches = chosen.any(axis=1)
    if query.tone:
        readings = predictions.readings(places[matches])
        for at in np.flatnonzero(matches).tolist():
            tones = readings[int(places[at])].tones
            matches[at] = query.tone in map(tones.get, compress(predictions.labels, chosen[at]))
    for at in np.flatnonzero(predictions.is_labelled[places]).tolist():
        pairs = (dataset.answers[places[at]] or Answer()).pairs
        matches[at] = any(str(y) in wanted and query.tone in (None, own.tone) for y, own in pairs)
    return np.asarray(places[matches])


def _fold(text: str) -> str:
    """Drop capitals, accents and vowel marks."""
    if (text := text.casefold()).isascii():
        return text
    return _MARKS.sub("", unicodedata.normalize("NFKD", text)).translate(_ARABIC_VARIANTS)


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


def explanation_of(dataset: Snapshot, predictions: Predictions, place: int) -> Prediction:
    if not predictions.solution or place in predictions.blind or not dataset.texts[place]:
        raise HandfulError("This row has no answer to explain.")
    texts, contexts = [dataset.texts[place]], select(dataset.contexts, [place])
    model, options = predictions.solution.model, PredictOptions(explain=True)
    with suppress_notices():
        return next(predict.predictions(model, texts, 1, options, contexts=contexts))
