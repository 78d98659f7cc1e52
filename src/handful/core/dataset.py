"""One question's rows and answers: what every fit, score and count takes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from handful.core.answers import Answer, AnswerKind
from handful.core.audit import Audit
from handful.core.context import Context, gather_contexts
from handful.core.examples import Example, Selection, TrainingData
from handful.core.gathering import Background, gather, with_hints
from handful.core.labels import Label
from handful.core.non_answers import Overrules, plain_placeholders, repeated_texts

_SAMPLE = 2000  # The share of texts that say nothing is estimated from at most this many.


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The rows to score and count, with all else that a model may learn from.

    Each row has an id of its own, even if another has the same text. Other fields name a row by
    its place in `ids`.
    """

    ids: Sequence[str]
    texts: Sequence[str]
    answers: Sequence[Answer | None]  # Given by people, and never by a model.
    kind: AnswerKind = AnswerKind.ONE
    contexts: Sequence[Context] = ()  # One for each row, if the model may use other columns.
    selections: Mapping[int, Selection] = field(default_factory=dict)  # How a row was chosen.
    batches: Sequence[int] = ()  # For each row, the import that brought it.
    audit: Audit = field(default_factory=Audit)
    hidden: Collection[int] = ()  # The rows whose predictions nobody may see yet.
    labels: Mapping[Label, str] = field(default_factory=dict)  # Named labels, with descriptions.
    aliases: Mapping[Label, str] = field(default_factory=dict)  # Names for labels that are codes.
    hints: Mapping[str, Answer] = field(default_factory=dict)  # A teacher's answers, by text.
    elsewhere: Sequence[Example] = ()  # Labelled rows that are learned from, but not counted.
    unlabelled: Sequence[str] = ()  # Further texts from the same source, which are not counted.
    unlabelled_contexts: Sequence[Context] = ()  # One for each unlabelled text, where known.
    background: Background | None = None
    # Which texts the user says are non-answers, and which are real answers.
    overrules: Overrules = field(default_factory=Overrules)

    @staticmethod
    def of(
        texts: Sequence[str], answers: Iterable[Answer | Label | None] | None = None, **fields: Any
    ) -> "Dataset":
        """Make a dataset of plain lists. A row's id is its place."""
        given = [None] * len(texts) if answers is None else answers
        wrapped = [Answer((y,)) if isinstance(y, Label) else y for y in given]
        return Dataset(ids=[*map(str, range(len(texts)))], texts=texts, answers=wrapped, **fields)

    @cached_property
    def labelled(self) -> list[Example]:
        """Every labelled row as an example, with those from elsewhere last."""
        rows = (at for at, answer in enumerate(self.answers) if answer is not None)
        return [*map(self.example, rows), *self.elsewhere]

    def example(self, place: int) -> Example:
        answer, selection = self.answers[place], self.selections.get(place, "unknown")
        assert answer is not None
        context = self.contexts[place] if self.contexts else ()
        return Example(self.texts[place], answer, selection, self.origin_of(place), context)

    @property
    def labelled_count(self) -> int:
        """How many of its rows have a label, without those from elsewhere."""
        return len(self.answers) - self.answers.count(None)

    @property
    def pool(self) -> list[str]:
        """Every text without a label."""
        rows = zip(self.texts, self.answers, strict=True)
        return [*self.unlabelled, *(text for text, answer in rows if answer is None)]

    @cached_property
    def checked_answers(self) -> list[Answer | None]:
        """Each row's answer, or None where a prediction was only confirmed in bulk.

        Such a row is learned from, but is not counted as true.
        """
        answers = [*self.answers]
        for row, selection in self.selections.items():
            if selection == "bulk":
                answers[row] = None
        return answers

    @cached_property
    def repeated(self) -> dict[str, int]:
        """Map each short text that is far commoner than the others to its number of rows."""
        return repeated_texts([*self.texts, *self.unlabelled])

    @cached_property
    def all_overrules(self) -> Overrules:
        """The user's overrules, and those for the repeated texts that are plainly placeholders."""
        return plain_placeholders(self.repeated) | self.overrules

    def says_nothing(self, place: int) -> bool:
        return self.all_overrules.kind_of(self.texts[place]) is not None

    @cached_property
    def training(self) -> TrainingData:
        """The distinct examples and unlabelled texts, sorted and checked for a method to fit."""
        data = gather(self.labelled, self.pool, self.labels, self.kind, self.background)
        overrules, labelled = self.all_overrules, {row.text for row in self.labelled}
        set_aside = {text for text in self.repeated if overrules.kind_of(text)}
        left_out = set_aside | labelled
        data = replace(
            data,
            unlabelled=tuple(text for text in data.unlabelled if text not in set_aside),
            overrules=overrules,
            repeated={text: rows for text, rows in self.repeated.items() if text not in left_out},
            silent_share=self._silent_share(),
        )
        aliases = {y: self.aliases[y] for y in data.examples.labels if y in self.aliases}
        contexts = gather_contexts(zip(self.pool, self.pool_contexts, strict=True))
        data = replace(data, examples=replace(data.examples, aliases=aliases), contexts=contexts)
        return with_hints(data, self.hints)

    @cached_property
    def waiting(self) -> list[int]:
        """The rows that the audit needs an answer for."""
        unanswered = (at for at in self.audit.sample if self.answers[at] is None)
        return sorted({*unanswered, *self.audit.again})

    @cached_property
    def unsampled(self) -> bool:
        """Whether some row has neither a label nor an audit that could have drawn it."""
        strata = self.audit.strata_of(len(self.ids))
        rows = enumerate(zip(self.checked_answers, strata, strict=True))
        return any(not (stratum or y or self.says_nothing(at)) for at, (y, stratum) in rows)

    @property
    def pool_contexts(self) -> list[Context]:
        """The context of each text of the `pool`, which is empty where it is not known."""
        rows = (at for at, answer in enumerate(self.answers) if answer is None)
        unknown = [()] * (len(self.unlabelled) - len(self.unlabelled_contexts))
        further: list[Context] = [*self.unlabelled_contexts, *unknown]
        return further + [self.contexts[at] if self.contexts else () for at in rows]

    def _silent_share(self) -> float:
        """Estimate the share of texts that say nothing, from a sample that no sorting changes."""
        texts = sorted(filter(None, [*self.texts, *self.unlabelled]))
        sample = texts[:: 1 + len(texts) // _SAMPLE]
        return len(self.all_overrules.silent_rows(sample)) / max(len(sample), 1)

    def origin_of(self, place: int) -> str:
        """Say where a person can find a row."""
        return f"X[{place}]"
