"""From rows to the checked input of a fit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.examples import Examples, TrainingData
from handful.core.labels import Answer, Label, each_label, label_text, name_as_words, ordered
from handful.core.limits import LABELS
from handful.core.notices import warn
from handful.core.spelling import as_known, spelling_key


def gather(
    texts: Sequence[str],
    labels: Sequence[Answer],
    unlabelled: Iterable[str] = (),
    descriptions: Mapping[Label, str] | None = None,
    places: Sequence[int] | None = None,
    background: tuple[Sequence[str], Sequence[Answer]] | None = None,
    multi_label: bool = False,
    named: Iterable[Label] = (),
) -> TrainingData:
    """Sort rows into examples and unlabelled texts, and refuse what cannot be fitted.

    `places` are the rows' numbers for messages; they default to positions from 0. The `named`
    labels need no example, and a label with a blank description is one of them.
    """
    if len(texts) != len(labels):
        raise HandfulError(
            f"There are {counted(len(texts), 'text')} but {counted(len(labels), 'label')}. "
            "Give one label for each text, and None where it has none."
        )
    pairs: list[tuple[Label, str]] = []
    skipped, untagged = [], set()
    pool = set(unlabelled)
    for place, text, label in zip(places or range(len(texts)), texts, labels, strict=True):
        if label is None:
            pool.add(text)
        elif text.strip():
            pairs += [(each, text) for each in each_label(label)]
            untagged.add(text)
        else:
            skipped.append(place)
    if skipped:
        warn(f"Skipped {counted(len(skipped), 'row')} with a label but no text: {listed(skipped)}.")

    taught = ordered(label for label, _ in pairs)
    described = _match_descriptions(descriptions or {}, taught)
    every_label = ordered([*taught, *described])
    undescribed = [label for label, text in (descriptions or {}).items() if not text.strip()]
    if new := _new_labels([*named, *undescribed], every_label):
        described |= {label: label_text(label) for label in new if not name_as_words(label)}
        every_label = ordered([*every_label, *new])
    _require_two(every_label)
    pairs = sorted(set(pairs))
    if not multi_label:
        _warn_of_conflicts(pairs)
    pool -= untagged
    untagged -= {text for _, text in pairs}

    index = {label: position for position, label in enumerate(every_label)}
    examples = Examples(
        labels=every_label,
        texts=tuple(text for _, text in pairs),
        targets=tuple(index[label] for label, _ in pairs),
        descriptions=described,
        multi_label=multi_label,
        untagged=tuple(sorted(untagged)),
    )
    return TrainingData(
        examples,
        tuple(sorted(text for text in pool if text.strip())),
        () if background is None else _background_rows(*background),
    )


def with_hints(data: TrainingData, hints: Mapping[str, Answer]) -> TrainingData:
    """With a teacher's answers. A person's label overrules one, and one makes no label."""
    examples = data.examples
    place, known = (
        {y: at for at, y in enumerate(examples.labels)},
        {*examples.texts, *examples.untagged},
    )
    new = {
        text: tuple(place[label] for label in each_label(hint))
        for text, hint in hints.items()
        if hint is not None and text not in known and place.keys() >= {*each_label(hint)}
    }
    kept = {
        t: own
        for t, own in sorted({**examples.hints, **new}.items())
        if examples.multi_label or len(own) == 1
    }
    return replace(data, examples=replace(examples, hints=kept))


def _background_rows(
    texts: Sequence[str], labels: Sequence[Answer]
) -> tuple[tuple[Label, str], ...]:
    if len(texts) != len(labels):
        raise HandfulError("The background has more texts than labels, or fewer. Give one of each.")
    given = zip(labels, texts, strict=True)
    rows = [(y, text) for answer, text in given if text.strip() for y in each_label(answer)]
    if len({label for label, _ in rows}) < 2:
        raise HandfulError(
            "The background has fewer than two labels. Give rows that have a text and a label, "
            "such as pages with their titles."
        )
    return tuple(rows)


def _new_labels(named: Iterable[Label], known: Sequence[Label]) -> list[Label]:
    keys = {*map(spelling_key, known)}
    new = {spelling_key(y): as_known(y, known) if known else y for y in [*named][::-1]}
    new = {key: label for key, label in new.items() if key not in keys}
    if codes := [label for label in new.values() if not name_as_words(label)]:
        warn(f"The names {listed(codes)} say little. Give each an example or a description.")
    return [*new.values()]


def _match_descriptions(
    descriptions: Mapping[Label, str], taught: Sequence[Label]
) -> dict[Label, str]:
    """A CSV file of descriptions says "7" for the label that a JSON file of examples calls 7."""
    spelled = {spelling_key(label): label for label in taught}
    return {
        label if label in taught else spelled.get(spelling_key(label), label): description
        for label, description in descriptions.items()
        if description.strip()
    }


def _require_two(labels: Sequence[Label]) -> None:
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


def _warn_of_conflicts(pairs: Iterable[tuple[Label, str]]) -> None:
    labels_of = defaultdict(list)
    for label, text in pairs:
        labels_of[text].append(label)
    conflicts = [
        f"{quoted(text)} ({listed(labels)})"
        for text, labels in labels_of.items()
        if len(labels) > 1
    ]
    if conflicts:
        warn(
            f"Found {counted(len(conflicts), 'text')} under more than one label: "
            f"{listed(conflicts, most=3)}. Every copy was used; keep one label for each text."
        )
