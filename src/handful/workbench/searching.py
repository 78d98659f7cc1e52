"""Searching and filtering rows for Review, proposing topics, and finding faults in the labels."""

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

# The groups of rows that Review can list. "teacher" is the rows that a teacher has answered, and
# "disagrees" those where its answer differs from the person's or the model's.
Source = Literal["", "person", "model", "doubtful", "waiting", "teacher", "disagrees"]
# Why a row waits for a person.
Wait = Literal["disputed", "split", "again", "drawn", "skipped"]

_MOST_GROUPED, _MOST_BY_MEANING = 3000, 200
# Accents, and the marks of Hebrew and Arabic, which people leave out when they type a search.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_ARABIC_VARIANTS = str.maketrans("ٱىیکة", "اييكه")


@dataclass(frozen=True)
class Query:
    """The search and the filters that a person has set under Review."""

    words: str = ""
    by_meaning: bool = False
    like: str = ""  # the key of a row, to search by meaning for texts like its own
    topics: Sequence[int] = ()  # the ids of labels
    themes: Sequence[int] = ()  # the ids of labels, each standing for all labels under its parent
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
    """Map each row whose teacher's answer may be shown to whether that matches its labels.

    The labels are the person's if there are any, and otherwise the model's.
    """
    agrees = {}
    for place, text in enumerate(dataset.texts if dataset.hints else ()):
        if text not in dataset.hints or place in predictions.blind:
            continue
        teachers = {*map(str, each_label(dataset.hints[text]))}
        if (given := dataset.answers[place]) is not None:
            agrees[place] = teachers == {*map(str, each_label(given))}
        elif predictions.shown[place]:
            agrees[place] = teachers == {*compress(predictions.labels, predictions.chosen[place])}
    return agrees


def _from_source(dataset: Snapshot, predictions: Predictions, query: Query) -> Indices:
    """Return the places of the rows in the query's `source`, in the order in which to list them."""
    match query.source:
        case "person":
            return np.flatnonzero(predictions.is_labelled)
        case "waiting":
            return np.array([*waiting_rows(dataset)], int)
        case "teacher":
            return np.array([*teacher_agreement(dataset, predictions)], int)
        case "disagrees":
            agrees = teacher_agreement(dataset, predictions)
            return np.array([place for place in agrees if not agrees[place]], int)
        case "doubtful":
            order = np.argsort(predictions.confidences, kind="stable")
            return np.asarray(order[predictions.doubtful[order]])
        case "model" if query.surest_first:
            order = np.argsort(-predictions.confidences, kind="stable")
            return np.asarray(order[predictions.shown[order]])
        case "model":
            return np.flatnonzero(predictions.shown)
    return np.arange(len(dataset.texts))


def _wanted_labels(dataset: Snapshot, query: Query) -> set[str]:
    """Return the labels that a query filters by, or all labels if it names none.

    A query names a label by its id, so that it follows the label through a rename or a merge.
    """

    def names_of(ids: Sequence[int]) -> set[str]:
        codes = (dataset.codebook.trace(code, 0)[0] for code in ids)
        return {str(code.label) for code in codes if code}

    labels = {*map(str, dataset.labels)}
    if not (query.topics or query.themes):
        return labels
    themes = {parent_of(label) or label for label in names_of(query.themes)}
    in_themes = {label for label in labels if (parent_of(label) or label) in themes}
    return names_of(query.topics) | in_themes


def _with_labels(
    dataset: Snapshot, predictions: Predictions, query: Query, places: Indices
) -> Indices:
    """Keep the rows that have a wanted label in the query's tone, from a person or the model."""
    wanted = _wanted_labels(dataset, query)
    is_wanted = np.array([label in wanted for label in predictions.labels], bool)
    chosen = predictions.chosen[places] & is_wanted
    matches = chosen.any(axis=1)
    if query.tone:
        details = predictions.details(places[matches])
        for at in np.flatnonzero(matches).tolist():
            tones = details[int(places[at])].tones
            matches[at] = query.tone in map(tones.get, compress(predictions.labels, chosen[at]))
    for at in np.flatnonzero(predictions.is_labelled[places]).tolist():
        pairs = (dataset.answers[places[at]] or Answer()).pairs
        matches[at] = any(
            str(label) in wanted and query.tone in (None, detail.tone) for label, detail in pairs
        )
    return np.asarray(places[matches])


def _fold(text: str) -> str:
    """Return a text in lower case, without its accents and vowel marks."""
    if (text := text.casefold()).isascii():
        return text
    return _MARKS.sub("", unicodedata.normalize("NFKD", text)).translate(_ARABIC_VARIANTS)


def _by_meaning(session: Session, places: Indices, words: str) -> Indices:
    """Return those of the encoded rows that are nearest in meaning, the nearest first."""
    places = places[session.read[places]]
    vector = session.embed(session.encoder, [words]).vectors()[0]
    nearest: Indices = places[np.argsort(-session.likeness(vector)[places], kind="stable")]
    return nearest[:_MOST_BY_MEANING]


def propose_groups(
    dataset: Snapshot, session: Session, options: GroupOptions
) -> list[tuple[Group, list[int]]]:
    """Cluster the rows that have been encoded so far, and return each group with its rows.

    A group's `size` is scaled up to the whole sheet.
    """
    places = np.sort(session.read_so_far[:_MOST_GROUPED]).tolist()
    rows = zip(dataset.texts, dataset.answers, strict=True)
    examples = [(text, answer) for text, answer in rows if each_label(answer)]
    exemplified = {label for _, answer in examples for label in each_label(answer)}
    examples += [
        (text or str(label), Answer((label,)))
        for label, text in dataset.labels.items()
        if label not in exemplified
    ]
    texts = [dataset.texts[place] for place in places]
    discovery = discover_groups(
        session.encoder, texts, examples, dataset.view.other_cells, options, session.embed
    )
    scale, groups = len(session.order) / len(places), np.array(discovery.assignments)
    return [
        (replace(group, size=round(scale * group.size)), np.array(places)[groups == at].tolist())
        for at, group in enumerate(discovery.groups)
    ]


def label_faults(solution: Solution | None) -> tuple[list[Overlap], list[Suspect]]:
    """Return the labels that overlap and the examples that look wrong, with one label a row."""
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
