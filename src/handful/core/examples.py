"""The checked input of a fit."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.labels import Answer, Label, each_label, label_text, name_as_words, ordered
from handful.core.limits import LABELS
from handful.core.notices import warn
from handful.core.preparation import Preparation
from handful.core.spelling import as_known, spelling_key

# The mean over these wordings is a little steadier than the bare name.
NAME_WORDINGS = ("{}", "topic: {}", "This is about {}.")


@dataclass(frozen=True)
class Examples:
    """Labelled texts, sorted so that the order of a user's rows cannot change a fit."""

    labels: tuple[Label, ...]
    texts: tuple[str, ...]
    targets: tuple[int, ...]  # for each text, an index into `labels`
    descriptions: Mapping[Label, str] = field(default_factory=dict)
    multi_label: bool = False  # if so, a text stands once for each of its labels
    untagged: tuple[str, ...] = ()  # texts to which no label applies
    withheld: bool = False  # whether the texts and descriptions were left out on saving
    aliases: Mapping[Label, str] = field(default_factory=dict)  # the names of labels that are codes
    origins: Mapping[str, str] = field(default_factory=dict)  # the row or id that a text came from

    def names(self) -> list[str | None]:
        """Each label's name as words, or None where the name says nothing."""
        return [name_as_words(self.aliases.get(label, label)) for label in self.labels]

    def wordings(self) -> list[str]:
        """The descriptions, and then each name in each of its wordings."""
        described = [self.descriptions[y] for y in self.labels if y in self.descriptions]
        return described + [w.format(name) for name in self.names() if name for w in NAME_WORDINGS]

    def all_texts(self) -> list[str]:
        """Each text whose vector a head needs, once."""
        return list(dict.fromkeys([*self.texts, *self.untagged, *self.wordings()]))

    def untaught(self) -> list[Label]:
        """The labels that have no example."""
        taught = {*self.targets}
        return [label for at, label in enumerate(self.labels) if at not in taught]

    def described_by_name(self) -> "Examples":
        """For a method that needs a text of every label."""
        names = dict(zip(self.labels, self.names(), strict=True))
        added = {y: names[y] or label_text(y) for y in self.untaught()}
        return replace(self, descriptions=added | {**self.descriptions})

    def place_of(self, label: Label) -> int:
        if (known := as_known(label, self.labels)) in self.labels:
            return self.labels.index(known)
        raise HandfulError(
            f"There is no label {quoted(str(label))}. Choose from: {listed(self.labels, 20)}."
        )

    def require_texts(self, purpose: str) -> None:
        if self.withheld:
            raise HandfulError(
                f"{purpose} needs the model's examples, and it was saved without them. Fit it "
                f"again, without {option('examples', False)}."
            )

    def catch_all(self, label: Label | None) -> int | None:
        if label is not None and self.multi_label:
            raise HandfulError(
                "With several labels a row, a text that fits none gets none. Leave out "
                f"{option('other')}."
            )
        if label is not None and as_known(label, self.labels) not in self.labels:
            raise HandfulError(
                f"There is no label {quoted(str(label))} to be the catch-all. Give it an example "
                f"or a description, or choose from: {listed(self.labels, 20)}."
            )
        return None if label is None else self.place_of(label)


@dataclass(frozen=True)
class TrainingData:
    examples: Examples
    unlabelled: tuple[str, ...] = ()  # distinct, sorted, and none of them an example
    background: tuple[tuple[Label, str], ...] = ()  # labels and texts of some other task

    def with_aliases(self, aliases: Mapping[Label, str]) -> "TrainingData":
        kept = {label: aliases[label] for label in self.examples.labels if label in aliases}
        return replace(self, examples=replace(self.examples, aliases=kept))

    def with_origins(self, origins: Mapping[str, str]) -> "TrainingData":
        kept = {text: origins[text] for text in self.examples.texts if text in origins}
        return replace(self, examples=replace(self.examples, origins=kept))

    def without(self, texts: Collection[str]) -> "TrainingData":
        """These examples become unlabelled. A label that loses its last is known by its name."""
        old = self.examples
        kept = [
            (text, at) for text, at in zip(old.texts, old.targets, strict=True) if text not in texts
        ]
        examples = replace(
            old,
            texts=tuple(text for text, _ in kept),
            targets=tuple(target for _, target in kept),
            untagged=tuple(text for text in old.untagged if text not in texts),
        )
        names = dict(zip(old.labels, old.names(), strict=True))
        codes = {y: label_text(y) for y in examples.untaught() if not names[y]}
        examples = replace(examples, descriptions=codes | {**old.descriptions})
        return replace(
            self, examples=examples, unlabelled=tuple(sorted({*self.unlabelled, *texts}))
        )

    def prepared(self, preparation: Preparation) -> "TrainingData":
        """Cleaned, and with each window of a long example as an example of its own."""
        examples = self.examples
        rows = zip(examples.texts, examples.targets, strict=True)
        pairs = [(piece, target) for text, target in rows for piece in preparation.pieces(text)]
        return replace(
            self,
            examples=replace(
                examples,
                texts=tuple(text for text, _ in pairs),
                targets=tuple(target for _, target in pairs),
                untagged=tuple(p for text in examples.untagged for p in preparation.pieces(text)),
            ),
            unlabelled=tuple(preparation.first_pieces(self.unlabelled)),
        )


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
    labels need no example.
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
    if new := _new_labels(named, every_label):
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
    blank = [label for label, description in descriptions.items() if not description.strip()]
    if lost := [label for label in blank if spelling_key(label) not in spelled]:
        warn(f"Left out labels that have no example and no description: {listed(lost)}.")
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
