"""The input of a fit: labelled examples, unlabelled texts and background knowledge."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from handful.core.answers import Answer, AnswerKind, Detail
from handful.core.context import Context, are_alike
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.labels import Label, label_text, name_as_words
from handful.core.non_answers import Overrules
from handful.core.preparation import Preparation
from handful.core.spelling import as_known

Value = TypeVar("Value")
LabelKey = TypeVar("LabelKey")

# The mean over these wordings is a little steadier than the bare name.
NAME_WORDINGS = ("{}", "topic: {}", "This is about {}.")


# How a row came to be labelled. It was drawn at `random`, offered because of the model's `doubt`,
# or found by a `search`. Its prediction was seen and got a `correction`, was `checked` and stood,
# or was confirmed in `bulk` with others. Or it is one of a `quota` of examples for its label.
Selection = Literal[
    "random", "doubt", "search", "correction", "checked", "bulk", "quota", "unknown"
]


class Example(NamedTuple):
    """One labelled row."""

    text: str
    answer: Answer
    selection: Selection = "unknown"
    origin: str = ""  # Where a person can find the row, for messages.
    context: Context = ()


@dataclass(frozen=True)
class Examples:
    """Labelled texts, sorted so that the order of a user's rows cannot change a fit."""

    labels: tuple[Label, ...]
    texts: tuple[str, ...]
    targets: tuple[int, ...]  # For each text, an index into `labels`.
    descriptions: Mapping[Label, str] = field(default_factory=dict)
    kind: AnswerKind = AnswerKind.ONE  # With several labels, a text is listed once for each.
    untagged: tuple[str, ...] = ()  # The texts to which no label applies.
    withheld: bool = False  # Whether the texts and descriptions were left out on saving.
    aliases: Mapping[Label, str] = field(default_factory=dict)  # Names for labels that are codes.
    origins: Mapping[str, str] = field(default_factory=dict)  # The row or id that a text came from.
    # A teacher's answers for other texts, as indices into `labels`. They may be wrong.
    hints: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    selections: Mapping[str, Selection] = field(default_factory=dict)  # How a text was chosen.
    # This maps a text and its label to the context of each such row. With several labels a row, the
    # label in the key is None.
    contexts: Mapping[tuple[str, Label | None], Sequence[Context]] = field(default_factory=dict)
    # This maps a text and one of its labels to the tone and the marked passage, if either is known.
    details: Mapping[tuple[str, Label], Detail] = field(default_factory=dict)

    def contexts_of(self, text: str, answer: Answer) -> Sequence[Context]:
        return self.contexts.get((text, answer.labels[0] if self.kind.is_single else None), ())

    def rows(self) -> list[tuple[str, Answer]]:
        """Return each text with its answer. With one label a row, a text may have several rows."""
        if not self.kind.is_single:
            return [*self.answers().items()]
        return [(t, self.answer_of([at])) for t, at in zip(self.texts, self.targets, strict=True)]

    def names(self) -> list[str | None]:
        """Return each label's name as words, or None where the name is only a code."""
        return [name_as_words(self.aliases.get(label, label)) for label in self.labels]

    def wordings(self) -> list[str]:
        """Return the descriptions, and then each name in each of the `NAME_WORDINGS`."""
        described = [self.descriptions[y] for y in self.labels if y in self.descriptions]
        return described + [w.format(name) for name in self.names() if name for w in NAME_WORDINGS]

    def all_texts(self) -> list[str]:
        """Return the distinct texts whose vectors a head needs."""
        return list(dict.fromkeys([*self.texts, *self.untagged, *self.hints, *self.wordings()]))

    def answers(self) -> dict[str, Answer]:
        """Map each labelled text to its answer."""
        targets_of: dict[str, list[int]] = {text: [] for text in self.untagged}
        for text, target in zip(self.texts, self.targets, strict=True):
            targets_of.setdefault(text, []).append(target)
        return {text: self.answer_of(targets, text) for text, targets in targets_of.items()}

    def answer_of(self, places: Sequence[int], text: str = "") -> Answer:
        """Return the answer with the labels at these indices, and any details of the `text`."""
        labels = [self.labels[at] for at in (places[:1] if self.kind.is_single else places)]
        if not (self.details and text):
            return Answer.of(labels)
        return Answer.with_details((y, self.details.get((text, y), Detail())) for y in labels)

    def with_rows(self, pairs: Sequence[tuple[int, str]], untagged: Iterable[str]) -> "Examples":
        """Replace the examples by these pairs of a target and a text, and these untagged texts."""
        texts, targets = tuple(text for _, text in pairs), tuple(target for target, _ in pairs)
        return replace(self, texts=texts, targets=targets, untagged=tuple(untagged))

    def with_hints_as_examples(self) -> "Examples":
        """Turn a teacher's answers into examples, for a method that has no other use for them."""
        if not self.hints:
            return self
        hinted = [(at, text) for text, targets in self.hints.items() for at in targets]
        pairs = sorted([*zip(self.targets, self.texts, strict=True), *hinted])
        untagged = sorted([*self.untagged, *(text for text, ys in self.hints.items() if not ys)])
        return replace(self.with_rows(pairs, untagged), hints={})

    @cached_property
    def _corrections(self) -> dict[str, list[Answer]]:
        """Map each text whose prediction a person corrected to its answers."""
        if "correction" not in self.selections.values():
            return {}
        corrections: dict[str, list[Answer]] = {}
        for text, answer in self.rows():
            if self.selections.get(text) == "correction":
                corrections.setdefault(text, []).append(answer)
        return corrections

    def corrected(self, texts: Sequence[str], contexts: Sequence[Context]) -> dict[int, list[int]]:
        """Map each row that repeats a corrected example to the indices of that example's labels.

        Where both have a context, those must match too.
        """
        if not self._corrections:
            return {}
        targets = {}
        for row, text in enumerate(texts):
            for answer in self._corrections.get(text, ()):
                known = self.contexts_of(text, answer)
                if not (known and len(contexts)) or any(are_alike(contexts[row], c) for c in known):
                    targets[row] = [*map(self.labels.index, answer.labels)]
        return targets

    def untaught(self) -> list[Label]:
        """Return the labels that have no example."""
        taught = {*self.targets}
        return [label for at, label in enumerate(self.labels) if at not in taught]

    def described_by_name(self) -> "Examples":
        """Describe each label that has no example or description by its name.

        This serves a method that needs a text for every label.
        """
        names = dict(zip(self.labels, self.names(), strict=True))
        added = {y: names[y] or label_text(y) for y in self.untaught()}
        return replace(self, descriptions=added | {**self.descriptions})

    def place_of(self, label: Label) -> int:
        """Return the index of a label, in whatever spelling it is given."""
        if (known := as_known(label, self.labels)) in self.labels:
            return self.labels.index(known)
        raise HandfulError(
            f"There is no label {quoted(str(label))}. Choose from: {listed(self.labels, 20)}."
        )

    def require_texts(self, purpose: str) -> None:
        """Raise an error that names the `purpose` if the model was saved without its examples."""
        if self.withheld:
            raise HandfulError(
                f"{purpose} needs the model's examples, and it was saved without them. Fit it "
                f"again, without {option('examples', False)}."
            )

    def catch_all(self, label: Label | None) -> int | None:
        """Check that this label can be the catch-all, and return its index."""
        if label is not None and not self.kind.is_single:
            raise HandfulError(
                "With several labels a row, a text that fits none gets none. Leave out "
                f"{option('other')}."
            )
        if label is not None and as_known(label, self.labels) not in self.labels:
            raise HandfulError(
                f"There is no label {quoted(str(label))} to be the catch-all. Give it an example, "
                f"name it with {option('labels')}, or choose from: {listed(self.labels, 20)}."
            )
        return None if label is None else self.place_of(label)


@dataclass(frozen=True)
class TrainingData:
    """Everything that a method may learn from."""

    examples: Examples
    unlabelled: tuple[str, ...] = ()  # Distinct and sorted, and none of them is an example.
    background: tuple[tuple[Label, str], ...] = ()  # The labels and texts of some other task.
    # This maps an unlabelled text to the context of each row that has it.
    contexts: Mapping[str, Sequence[Context]] = field(default_factory=dict)
    overrules: Overrules = field(default_factory=Overrules)  # Which texts are non-answers.
    # This counts the rows of each unlabelled text so common that a tool may have written it.
    repeated: Mapping[str, int] = field(default_factory=dict)
    silent_share: float = 0.0  # The share of the texts that plainly say nothing.

    @property
    def texts(self) -> list[str]:
        """The labelled texts and the unlabelled ones."""
        return [*self.examples.texts, *self.examples.untagged, *self.unlabelled]

    def without(self, texts: Collection[str]) -> "TrainingData":
        """Return a copy in which these examples are unlabelled texts.

        A label that loses its last example is then known by its name alone.
        """
        old = self.examples
        rows = zip(old.targets, old.texts, strict=True)
        kept = [(target, text) for target, text in rows if text not in texts]
        examples = old.with_rows(kept, (text for text in old.untagged if text not in texts))
        names = dict(zip(old.labels, old.names(), strict=True))
        codes = {y: label_text(y) for y in examples.untaught() if not names[y]}
        examples = replace(examples, descriptions=codes | {**old.descriptions})
        unlabelled = tuple(sorted({*self.unlabelled, *texts}))
        moved = {text: rows for (text, _), rows in old.contexts.items() if text in texts}
        contexts = {**self.contexts, **moved}
        return replace(self, examples=examples, unlabelled=unlabelled, contexts=contexts)

    def prepared(self, preparation: Preparation) -> "TrainingData":
        """Return a copy with cleaned texts, where each window of a long example is an example."""
        examples = self.examples
        rows = zip(examples.texts, examples.targets, strict=True)
        pairs = [(target, piece) for text, target in rows for piece in preparation.pieces(text)]
        untagged = (piece for text in examples.untagged for piece in preparation.pieces(text))
        hints = {preparation.pieces(text)[0]: targets for text, targets in examples.hints.items()}
        examples = replace(
            examples.with_rows(pairs, untagged),
            hints=hints,
            details=_by_piece_and_label(examples.details, preparation),
            selections=_by_piece(examples.selections, preparation),
            contexts=_by_piece_and_label(examples.contexts, preparation),
        )
        unlabelled = tuple(preparation.first_pieces(self.unlabelled))
        contexts = _by_piece(self.contexts, preparation)
        return replace(self, examples=examples, unlabelled=unlabelled, contexts=contexts)


def _by_piece(by_text: Mapping[str, Value], preparation: Preparation) -> dict[str, Value]:
    return {piece: value for text, value in by_text.items() for piece in preparation.pieces(text)}


def _by_piece_and_label(
    by_text_and_label: Mapping[tuple[str, LabelKey], Value], preparation: Preparation
) -> dict[tuple[str, LabelKey], Value]:
    return {
        (piece, label): value
        for (text, label), value in by_text_and_label.items()
        for piece in preparation.pieces(text)
    }
