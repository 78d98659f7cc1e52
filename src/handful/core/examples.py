"""The input of a fit."""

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
    origin: str = ""  # where a person can find it
    context: Context = ()


@dataclass(frozen=True)
class Examples:
    """Labelled texts, sorted so that the order of a user's rows cannot change a fit."""

    labels: tuple[Label, ...]
    texts: tuple[str, ...]
    targets: tuple[int, ...]  # for each text, an index into `labels`
    descriptions: Mapping[Label, str] = field(default_factory=dict)
    kind: AnswerKind = AnswerKind.ONE  # with several labels, a text stands once for each
    untagged: tuple[str, ...] = ()  # texts to which no label applies
    withheld: bool = False  # whether the texts and descriptions were left out on saving
    aliases: Mapping[Label, str] = field(default_factory=dict)  # the names of labels that are codes
    origins: Mapping[str, str] = field(default_factory=dict)  # the row or id that a text came from
    # A teacher's answers for other texts, as places in `labels`. They may be wrong.
    hints: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    selections: Mapping[str, Selection] = field(default_factory=dict)  # by text, where it is known
    # By a text and its label, the context of each such row. With several labels, that is None.
    contexts: Mapping[tuple[str, Label | None], Sequence[Context]] = field(default_factory=dict)
    # By a text and one of its labels, the tone and the marked passage, where either is known.
    details: Mapping[tuple[str, Label], Detail] = field(default_factory=dict)

    def contexts_of(self, text: str, answer: Answer) -> Sequence[Context]:
        return self.contexts.get((text, answer.labels[0] if self.kind.is_single else None), ())

    def rows(self) -> list[tuple[str, Answer]]:
        """Each text with its answer. With one label a row, a text may stand under several."""
        if not self.kind.is_single:
            return [*self.answers().items()]
        return [(t, self.answer_of([at])) for t, at in zip(self.texts, self.targets, strict=True)]

    def names(self) -> list[str | None]:
        """Each label's name as words, or None where the name says nothing."""
        return [name_as_words(self.aliases.get(label, label)) for label in self.labels]

    def wordings(self) -> list[str]:
        """The descriptions, and then each name in each of its wordings."""
        described = [self.descriptions[y] for y in self.labels if y in self.descriptions]
        return described + [w.format(name) for name in self.names() if name for w in NAME_WORDINGS]

    def all_texts(self) -> list[str]:
        """Each text whose vector a head needs, once."""
        return list(dict.fromkeys([*self.texts, *self.untagged, *self.hints, *self.wordings()]))

    def answers(self) -> dict[str, Answer]:
        """What people have said of each text."""
        places: dict[str, list[int]] = {text: [] for text in self.untagged}
        for text, target in zip(self.texts, self.targets, strict=True):
            places.setdefault(text, []).append(target)
        return {text: self.answer_of(own, text) for text, own in places.items()}

    def answer_of(self, places: Sequence[int], text: str = "") -> Answer:
        """Return the answer with these labels, and with what is known of them for a `text`."""
        labels = [self.labels[at] for at in (places[:1] if self.kind.is_single else places)]
        if not (self.details and text):
            return Answer.of(labels)
        return Answer.with_details((y, self.details.get((text, y), Detail())) for y in labels)

    def with_rows(self, pairs: Sequence[tuple[int, str]], untagged: Iterable[str]) -> "Examples":
        """Replace the examples by these pairs of a target and a text, and these untagged texts."""
        texts, targets = tuple(text for _, text in pairs), tuple(target for target, _ in pairs)
        return replace(self, texts=texts, targets=targets, untagged=tuple(untagged))

    def with_hints_as_examples(self) -> "Examples":
        """For a method that has no other use for them."""
        if not self.hints:
            return self
        hinted = [(at, text) for text, own in self.hints.items() for at in own]
        pairs = sorted([*zip(self.targets, self.texts, strict=True), *hinted])
        untagged = sorted([*self.untagged, *(text for text, ys in self.hints.items() if not ys)])
        return replace(self.with_rows(pairs, untagged), hints={})

    @cached_property
    def _corrections(self) -> dict[str, list[Answer]]:
        corrections: dict[str, list[Answer]] = {}
        for text, answer in self.rows() if "correction" in self.selections.values() else ():
            if self.selections.get(text) == "correction":
                corrections.setdefault(text, []).append(answer)
        return corrections

    def corrected(self, texts: Sequence[str], contexts: Sequence[Context]) -> dict[int, list[int]]:
        """Map each row that repeats a corrected one to the places of its labels."""
        places = {}
        for row, text in enumerate(texts if self._corrections else ()):
            for answer in self._corrections.get(text, ()):
                known = self.contexts_of(text, answer)
                if not (known and len(contexts)) or any(are_alike(contexts[row], c) for c in known):
                    places[row] = [*map(self.labels.index, answer.labels)]
        return places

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
    examples: Examples
    unlabelled: tuple[str, ...] = ()  # distinct, sorted, and none of them an example
    background: tuple[tuple[Label, str], ...] = ()  # labels and texts of some other task
    # By unlabelled text, the context of each row that has it.
    contexts: Mapping[str, Sequence[Context]] = field(default_factory=dict)
    overrules: Overrules = field(default_factory=Overrules)  # of which texts say nothing
    # The rows of each unlabelled text that is so common that a tool may have written it.
    repeated: Mapping[str, int] = field(default_factory=dict)
    silent_share: float = 0.0  # of the rows that have a text, those that plainly say nothing

    @property
    def texts(self) -> list[str]:
        """The labelled texts and the unlabelled ones."""
        return [*self.examples.texts, *self.examples.untagged, *self.unlabelled]

    def without(self, texts: Collection[str]) -> "TrainingData":
        """These examples become unlabelled. A label that loses its last is known by its name."""
        old = self.examples
        rows = zip(old.targets, old.texts, strict=True)
        kept = [(target, text) for target, text in rows if text not in texts]
        examples = old.with_rows(kept, (text for text in old.untagged if text not in texts))
        names = dict(zip(old.labels, old.names(), strict=True))
        codes = {y: label_text(y) for y in examples.untaught() if not names[y]}
        examples = replace(examples, descriptions=codes | {**old.descriptions})
        unlabelled = tuple(sorted({*self.unlabelled, *texts}))
        contexts = {
            **self.contexts,
            **{t: rows for (t, _), rows in old.contexts.items() if t in texts},
        }
        return replace(self, examples=examples, unlabelled=unlabelled, contexts=contexts)

    def prepared(self, preparation: Preparation) -> "TrainingData":
        """Cleaned, and with each window of a long example as an example of its own."""
        examples = self.examples
        rows = zip(examples.texts, examples.targets, strict=True)
        pairs = [(target, piece) for text, target in rows for piece in preparation.pieces(text)]
        untagged = (piece for text in examples.untagged for piece in preparation.pieces(text))
        hints = {preparation.pieces(text)[0]: targets for text, targets in examples.hints.items()}
        examples = replace(
            examples.with_rows(pairs, untagged),
            hints=hints,
            details={
                (piece, label): detail
                for (text, label), detail in examples.details.items()
                for piece in preparation.pieces(text)
            },
            selections=_by_piece(examples.selections, preparation),
            contexts={
                (piece, y): rows
                for (text, y), rows in examples.contexts.items()
                for piece in preparation.pieces(text)
            },
        )
        unlabelled = tuple(preparation.first_pieces(self.unlabelled))
        contexts = _by_piece(self.contexts, preparation)
        return replace(self, examples=examples, unlabelled=unlabelled, contexts=contexts)


def _by_piece(by_text: Mapping[str, Value], preparation: Preparation) -> dict[str, Value]:
    return {piece: value for text, value in by_text.items() for piece in preparation.pieces(text)}
