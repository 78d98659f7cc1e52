"""The two kinds of teacher: a language model, and a column of another model's answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from handful.core.answers import Answer, Detail
from handful.core.errors import counted, listed, quoted
from handful.core.examples import Examples
from handful.core.notices import note, warn
from handful.core.progress import Advance
from handful.teacher.caller import Caller
from handful.teacher.kept import KeptAnswers
from handful.teacher.options import TeacherOptions
from handful.teacher.request import Message
from handful.teacher.wording import LabelWording

# This maps each text to ask about to the labelled examples that are nearest to it.
Asked = Mapping[str, Sequence[tuple[str, Answer]]]


class Teacher(Protocol):
    """A source of answers for texts. An answer is None if the teacher named no label."""

    def in_hand(self, texts: Iterable[str]) -> dict[str, Answer | None]:
        """Return the answers to these texts that an earlier run has paid for."""

    def count_retries(self, texts: Iterable[str]) -> int:
        """Return how many calls earlier runs spent on these texts, besides their answers."""

    def can_answer(self, text: str) -> bool: ...

    def begin(self, calls: int, texts: int, examples: int) -> None:
        """Announce a run of at most so many calls, about so many texts and examples."""

    def answer(self, asked: Asked, advance: Advance) -> dict[str, Answer | None]:
        """Return an answer for each text, but leave some out if the calls run out."""

    def close(self) -> None: ...


class ColumnTeacher:
    """A teacher whose answers are in a column already. `cells` maps each text to its cell."""

    def __init__(self, cells: Mapping[str, Any], examples: Examples) -> None:
        self._cells, self._wording, self._unreadable = cells, LabelWording(examples), list[str]()

    def in_hand(self, texts: Iterable[str]) -> dict[str, Answer | None]:
        return {}

    def count_retries(self, texts: Iterable[str]) -> int:
        return 0

    def can_answer(self, text: str) -> bool:
        return text in self._cells

    def begin(self, calls: int, texts: int, examples: int) -> None:
        note(f"Taking up to {texts:,} of the teacher's {counted(len(self._cells), 'answer')}.")

    def answer(self, asked: Asked, advance: Advance) -> dict[str, Answer | None]:
        answers = {text: self._wording.read(self._cells[text]) for text in asked}
        self._unreadable += (
            quoted(str(self._cells[text])) for text in answers if answers[text] is None
        )
        advance(len(answers))
        return answers

    def close(self) -> None:
        if self._unreadable:
            warn(
                f"Passed over {len(self._unreadable):,} of the teacher's answers, which are not "
                f"among the labels: {listed(dict.fromkeys(self._unreadable), 5)}."
            )


class ChatTeacher:
    """A language model as a teacher. `clean` prepares each text before it is sent."""

    def __init__(
        self, options: TeacherOptions, examples: Examples, clean: Callable[[str], str]
    ) -> None:
        self._options, self._wording, self._clean = options, LabelWording(examples), clean
        self._kept = KeptAnswers(*options.identity, self._wording.instructions)
        self._examples = examples
        self._caller: Caller | None = None

    def in_hand(self, texts: Iterable[str]) -> dict[str, Answer | None]:
        return {text: self._answer_of(text) for text in texts if text in self._kept}

    def count_retries(self, texts: Iterable[str]) -> int:
        return self._kept.count_retries(texts)

    def can_answer(self, text: str) -> bool:
        return True

    def begin(self, calls: int, texts: int, examples: int) -> None:
        shown = f", up to {counted(examples, 'labelled row')} as examples" if examples else ""
        what = f"up to {counted(texts, 'text')}{shown} and the codebook"
        self._caller = Caller(self._options, calls, self._kept, "label of the codebook", what)

    def answer(self, asked: Asked, advance: Advance) -> dict[str, Answer | None]:
        assert self._caller

        def messages(text: str) -> list[Message]:
            nearest = [(self._clean(example), answer) for example, answer in asked[text]]
            return self._wording.messages(self._clean(text), nearest)

        def places(reply: str) -> list[Any] | None:
            """Return what is kept: each label's place, with its tone if the question has tones."""
            if (answer := self._wording.read(reply)) is None:
                return None
            pairs = [[self._examples.labels.index(y), tone] for y, (tone, _) in answer.pairs]
            return pairs if self._examples.kind.has_tones else [place for place, _ in pairs]

        self._caller.ask([*asked], messages, places, advance)
        passed_over = dict.fromkeys(text for text in asked if text in self._caller.passed_over)
        return {**passed_over, **self.in_hand(asked)}

    def close(self) -> None:
        if self._caller:
            self._caller.close()

    def _answer_of(self, text: str) -> Answer | None:
        if (places := self._kept.get(text)) is None:
            return None
        if not self._examples.kind.has_tones:
            return self._examples.answer_of(places)
        return Answer.with_details((self._examples.labels[at], Detail(tone)) for at, tone in places)
