"""A row's answer, and the kinds of answer that a question can take."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple, final

from handful.core.errors import HandfulError, listed, option
from handful.core.labels import Label, as_label

Tone = Literal["positive", "negative", "neutral", "mixed"]
# Saved models depend on this order.
TONES: tuple[Tone, ...] = ("positive", "negative", "neutral", "mixed")


class Detail(NamedTuple):
    """The tone and the marked passage that a person gave to one label of a row."""

    tone: Tone | None = None
    passage: str | None = None

    def merged(self, other: "Detail") -> "Detail":
        """Join two mentions of one label. Praise and complaint together are mixed."""
        polar_tones = {self.tone, other.tone} - {None, "neutral"}
        passage = self.passage or other.passage
        if len(polar_tones) > 1:
            return Detail("mixed", passage)
        return Detail(polar_tones.pop() if polar_tones else self.tone or other.tone, passage)


@final
@dataclass(frozen=True, slots=True)
class Answer:
    """The labels that apply to a row. A row that nobody has labelled has None instead."""

    labels: tuple[Label, ...] = ()
    given_details: tuple[Detail, ...] = ()  # One for each label, or empty if no label has any.

    @classmethod
    def of(cls, labels: Iterable[Label]) -> "Answer":
        return cls(tuple(dict.fromkeys(labels)))

    @classmethod
    def with_details(cls, pairs: Iterable[tuple[Label, Detail]]) -> "Answer":
        """Make an answer of labels with their details. A repeated label's details are merged."""
        merged: dict[Label, Detail] = {}
        for label, detail in pairs:
            merged[label] = merged[label].merged(detail) if label in merged else detail
        details = tuple(merged.values())
        return cls(tuple(merged), details if any(map(any, details)) else ())

    @property
    def details(self) -> tuple[Detail, ...]:
        return self.given_details or (Detail(),) * len(self.labels)

    @property
    def pairs(self) -> Iterator[tuple[Label, Detail]]:
        return zip(self.labels, self.details, strict=True)

    @property
    def tones(self) -> dict[Label, Tone]:
        """Map each label whose tone is known to its tone."""
        return {label: detail.tone for label, detail in self.pairs if detail.tone}

    @property
    def passages(self) -> dict[Label, str]:
        return {label: detail.passage for label, detail in self.pairs if detail.passage}

    def renamed(self, new_name: Callable[[Label], Label | None]) -> "Answer":
        """Return a copy with each label renamed. A label is dropped if `new_name` gives None."""
        if not self.given_details:
            return Answer.of(label for label in map(new_name, self.labels) if label is not None)
        pairs = ((new_name(label), detail) for label, detail in self.pairs)
        return Answer.with_details((label, detail) for label, detail in pairs if label is not None)

    def written(self, with_passages: bool = True) -> list[Label]:
        """Return the labels as a cell holds them, as in `noise (negative): "thin walls"`."""

        def write(label: Label, tone: Tone | None, passage: str | None) -> Label:
            label = f"{label} ({tone})" if tone else label
            return f'{label}: "{passage}"' if passage and with_passages else label

        return [write(label, *detail) for label, detail in self.pairs]

    def __str__(self) -> str:
        return "; ".join(map(str, self.written(with_passages=False))) or "none"


class AnswerKind(IntEnum):
    """What a question takes for an answer. Projects store these numbers."""

    ONE = 0
    SEVERAL = 1
    TONES = 2  # Several labels, each with a tone.

    @classmethod
    def of(cls, multi_label: object, tones: object = False) -> "AnswerKind":
        return cls.TONES if tones else cls(bool(multi_label))

    @property
    def has_tones(self) -> bool:
        return self is AnswerKind.TONES

    @property
    def is_single(self) -> bool:
        """Whether the labels exclude each other."""
        return self is AnswerKind.ONE

    def allows(self, answer: Answer) -> bool:
        return len(answer.labels) == 1 or not self.is_single

    def read(self, value: object) -> Answer | None:
        """Read a label or a collection of labels. A missing value is no answer."""
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            return None if (label := as_label(value)) is None else Answer((label,))
        answer = Answer.of(label for label in map(as_label, value) if label is not None)
        if answer.labels and not self.allows(answer):
            raise HandfulError(
                f"There are several labels for one text ({listed(answer.labels)}). Keep one, or "
                f"add {option('multi_label', True)}."
            )
        return answer if self.allows(answer) else None

    def plain(self, answer: Answer) -> Label | list[Label]:
        """Return the answer as Python callers and JSON get it: a label, or a list of them."""
        return answer.labels[0] if self.is_single else [*answer.labels]


def each_label(answer: Answer | None) -> tuple[Label, ...]:
    """Return the answer's labels, which are none for an unlabelled row."""
    return answer.labels if answer else ()


def map_labels(new_name: Callable[[Label], Label], answer: Answer | None) -> Answer | None:
    return answer and answer.renamed(new_name)


def agree(one: Answer | None, other: Answer | None) -> bool:
    """Return whether two answers have the same labels, whatever their order and tones."""
    return {*each_label(one)} == {*each_label(other)}


def are_at_odds(answers: Sequence[Answer]) -> bool:
    """Return whether the answers differ in their labels, or give one label different tones."""
    if len({frozenset(answer.labels) for answer in answers}) > 1:
        return True
    toned = {pair for answer in answers if answer.given_details for pair in answer.tones.items()}
    return len({label for label, _ in toned}) < len(toned)
