"""Sorting and checking labelled rows, to make the input of a fit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from handful.core.answers import Answer, AnswerKind, Detail, each_label
from handful.core.context import Context, gather_contexts
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.examples import Example, Examples, Selection, TrainingData
from handful.core.labels import Label, label_text, name_as_words, ordered
from handful.core.limits import LABELS
from handful.core.notices import warn
from handful.core.spelling import as_known, spelling_key

# The texts and the answers of some other task.
Background = tuple[Sequence[str], Sequence[Answer | None]]


def gather(
    rows: Sequence[Example],
    unlabelled: Iterable[str],
    descriptions: Mapping[Label, str],
    kind: AnswerKind,
    background: Background | None,
) -> TrainingData:
    """Sort the labelled rows into examples, and refuse what cannot be fitted.

    A label of the `descriptions` needs no example, even if its description is blank.
    """
    if skipped := [row.origin for row in rows if not row.text.strip()]:
        warn(f"Skipped {counted(len(skipped), 'row')} with a label but no text: {listed(skipped)}.")
    rows = [row for row in rows if row.text.strip()]
    pairs = [(label, row.text) for row in rows for label in row.answer.labels]
    taught = ordered(label for label, _ in pairs)
    described = _match_descriptions(descriptions, taught)
    every_label = ordered([*taught, *described])
    undescribed = [label for label, text in descriptions.items() if not text.strip()]
    if new := _new_labels(undescribed, every_label):
        described |= {label: label_text(label) for label in new if not name_as_words(label)}
        every_label = ordered([*every_label, *new])
    _check_label_count(every_label)
    pairs = sorted(set(pairs))
    if kind.is_single:
        _warn_of_conflicts(rows)
    texts = {row.text for row in rows}
    index = {label: position for position, label in enumerate(every_label)}
    examples = Examples(
        labels=every_label,
        texts=tuple(text for _, text in pairs),
        targets=tuple(index[label] for label, _ in pairs),
        descriptions=described,
        kind=kind,
        untagged=tuple(sorted(texts - {text for _, text in pairs})),
        origins={row.text: row.origin for row in rows if row.origin and row.answer.labels},
        selections=_selections(rows),
        details=_details((row.text, row.answer) for row in rows),
        contexts=gather_contexts(
            ((row.text, row.answer.labels[0] if kind.is_single else None), row.context)
            for row in rows
        ),
    )
    pool = tuple(sorted(text for text in {*unlabelled} - texts if text.strip()))
    return TrainingData(examples, pool, _background_rows(*background) if background else ())


def _selections(rows: Sequence[Example]) -> dict[str, Selection]:
    """Map each text to how it was chosen, by the most impartial way if it has several rows."""
    order = get_args(Selection)
    chosen = sorted(rows, key=lambda row: -order.index(row.selection))
    return {row.text: row.selection for row in chosen if row.selection != "unknown"}


def _details(rows: Iterable[tuple[str, Answer]]) -> dict[tuple[str, Label], Detail]:
    """Map each text and label to its details. Where rows disagree on a tone, it has none."""
    given = defaultdict[tuple[str, Label], set[Detail]](set)
    for text, answer in rows:
        if answer.given_details:
            for label, detail in answer.pairs:
                given[text, label].add(detail)
    details = {}
    for key, versions in given.items():
        tones = {tone for tone, _ in versions if tone}
        passage = min((passage for _, passage in versions if passage), default=None)
        details[key] = Detail(tones.pop() if len(tones) == 1 else None, passage)
    return {key: detail for key, detail in details.items() if any(detail)}


def with_hints(data: TrainingData, hints: Mapping[str, Answer]) -> TrainingData:
    """Add a teacher's answers, except for labelled texts and those that name an unknown label."""
    examples = data.examples
    places = {label: at for at, label in enumerate(examples.labels)}
    labelled = {*examples.texts, *examples.untagged}
    added = {
        text: tuple(places[label] for label in hint.labels)
        for text, hint in hints.items()
        if text not in labelled and examples.kind.allows(hint) and places.keys() >= {*hint.labels}
    }
    all_hints = dict(sorted({**examples.hints, **added}.items()))
    details = {**_details((text, hints[text]) for text in added), **examples.details}
    return replace(data, examples=replace(examples, hints=all_hints, details=details))


def _background_rows(
    texts: Sequence[str], labels: Sequence[Answer | None]
) -> tuple[tuple[Label, str], ...]:
    given = zip(labels, texts, strict=True)
    rows = [(y, text) for answer, text in given if text.strip() for y in each_label(answer)]
    if len({label for label, _ in rows}) < 2:
        raise HandfulError(
            "The background has fewer than two labels. Give rows that have a text and a label, "
            "such as pages with their titles."
        )
    return tuple(rows)


def _new_labels(named: Iterable[Label], known: Sequence[Label]) -> list[Label]:
    """Return the `named` labels that are not `known` in any spelling, in the known ones' type."""
    known_keys = {*map(spelling_key, known)}
    new = {
        key: as_known(label, known) if known else label
        for label in reversed([*named])  # So the first of several spellings is the one kept.
        if (key := spelling_key(label)) not in known_keys
    }
    if codes := [label for label in new.values() if not name_as_words(label)]:
        warn(f"The names {listed(codes)} say little. Give each an example or a description.")
    return [*new.values()]


def _match_descriptions(
    descriptions: Mapping[Label, str], taught: Sequence[Label]
) -> dict[Label, str]:
    """Return the descriptions that are not blank, under their labels as the examples spell them.

    A CSV file of descriptions says "7" for the label that a JSON file of examples calls 7.
    """
    exact, by_spelling = {*taught}, {spelling_key(label): label for label in taught}
    return {
        label if label in exact else by_spelling.get(spelling_key(label), label): description
        for label, description in descriptions.items()
        if description.strip()
    }


def _check_label_count(labels: Sequence[Label]) -> None:
    if not labels:
        raise HandfulError(
            "There are no examples: no row has both a text and a label. "
            f"Label a few rows for each of at least two labels, or name them with "
            f"{option('labels')}."
        )
    if len(labels) > LABELS:
        raise HandfulError(
            f"There are {len(labels):,} labels, and the limit is {LABELS:,}. Check that the label "
            "column holds labels, and not identifiers."
        )
    if len(labels) == 1:
        raise HandfulError(
            f"There is only one label, {quoted(label_text(labels[0]))}, so there is nothing to "
            "choose between. Label a few rows with at least one other label."
        )


def _warn_of_conflicts(rows: Iterable[Example]) -> None:
    """Warn of texts with more than one label. In another context, another label may be right."""
    labels_of = defaultdict[tuple[str, Context], set[Any]](set)
    for row in rows:
        labels_of[row.text, row.context].update(row.answer.labels)
    conflicts = [
        f"{quoted(text)} ({listed(sorted(labels))})"
        for (text, _), labels in sorted(labels_of.items())
        if len(labels) > 1
    ]
    if conflicts:
        warn(
            f"Found {counted(len(conflicts), 'text')} under more than one label: "
            f"{listed(conflicts, most=3)}. Every copy was used; keep one label for each text."
        )
