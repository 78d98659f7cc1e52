"""What is said of one row, and the kinds of answer that a question can take."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, final

from handful.core.errors import HandfulError, listed, option
from handful.core.labels import Label, as_label

Tone = Literal["positive", "negative", "neutral", "mixed"]
Span = tuple[int, int]  # a passage's first character, and the one after its last


@final
@dataclass(frozen=True, slots=True)
class Answer:
    """The labels that apply to a row. A row that nobody has labelled has None instead.

    `tones` and `passages` are empty, or have an entry for each label, which is None if unknown.
    """

    labels: tuple[Label, ...] = ()
    tones: tuple[Tone | None, ...] = ()
    passages: tuple[Span | None, ...] = ()

    @classmethod
    def of(cls, labels: Iterable[Label]) -> "Answer":
        return cls(tuple(dict.fromkeys(labels)))

    def renamed(self, new_name: Callable[[Label], Label | None]) -> "Answer":
        """Rename each label, or drop it for None. Of labels that merge, the first one stays."""
        places: dict[Label, int] = {}
        for at, label in enumerate(map(new_name, self.labels)):
            if label is not None:
                places.setdefault(label, at)
        tones = tuple(self.tones[at] for at in places.values() if self.tones)
        passages = tuple(self.passages[at] for at in places.values() if self.passages)
        return Answer(tuple(places), tones, passages)

    def __str__(self) -> str:
        return "; ".join(map(str, self.labels)) or "none"


class AnswerKind(IntEnum):
    """What a question takes for an answer. Projects store these numbers."""

    ONE = 0
    SEVERAL = 1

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
    return answer.labels if answer else ()


def map_labels(new_name: Callable[[Label], Label], answer: Answer | None) -> Answer | None:
    return answer and answer.renamed(new_name)


def agree(one: Answer | None, other: Answer | None) -> bool:
    return {*each_label(one)} == {*each_label(other)}
