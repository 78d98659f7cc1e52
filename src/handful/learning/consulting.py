"""Asking a teacher about the texts that would teach most, in rounds, within a budget."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from handful.core.answers import Answer
from handful.core.arrays import Floats
from handful.core.dataset import Dataset
from handful.core.embedded import Embed, Encoder, text_key
from handful.core.errors import counted, option
from handful.core.examples import TrainingData
from handful.core.machine import numpy_threads
from handful.core.non_answers import says_nothing
from handful.core.notices import note, warn
from handful.core.preparation import Preparation
from handful.core.progress import track
from handful.insight.suggestions import choose_rows, doubt_of
from handful.insight.teacher_checks import find_fault
from handful.learning.checkpoints import frozen_encoder
from handful.learning.languages import with_encoder_for
from handful.learning.options import FitOptions
from handful.learning.session import Session
from handful.teacher.options import TeacherOptions
from handful.teacher.teachers import ChatTeacher, ColumnTeacher, Teacher

HintsByText = Mapping[str, Answer]

# The method and these constants were chosen with simulated teachers, on development sheets.
_ROUNDS, _MIN_ROUND_SIZE = 6, 20
_MIN_DOUBT = 0.1  # the doubt that even a confident prediction gets
_CANDIDATES = 10_000  # how many unlabelled texts the questions are chosen from
_NEAREST = 4  # how many examples are shown with each text
# Of the budget, this share goes on rows that people have labelled, to check the teacher.
_CHECKED_SHARE, _MOST_CHECKED = 0.1, 50


@dataclass(frozen=True)
class Consultation:
    """One run of asking a teacher, which is a language model or a column of another's answers."""

    options: TeacherOptions
    fitting: FitOptions
    embed: Embed
    preparation: Preparation
    cells: Mapping[str, Any] | None = None  # a column's answer for each text
    asked: Collection[str] = ()  # the texts that this teacher has answered already
    spent: Collection[str] = ()  # those of them that count towards the budget
    audited: Collection[str] = ()  # the audit's texts, which are the best examples to check it on
    # It is called with each round's new answers, so that they can be saved at once.
    keep: Callable[[HintsByText], None] = lambda hints: None
    encoder: Encoder | None = None  # given if it is open already

    def run(self, dataset: Dataset) -> HintsByText:
        """Ask the teacher, and return its new answers. There are none if they would not help."""
        data = dataset.training
        teacher, labelled = self._teacher(data), [*data.examples.answers()]
        texts = sorted((t for t in data.unlabelled if not says_nothing(t)), key=text_key)
        unasked = [text for text in (*labelled, *texts) if text not in self.asked]
        in_hand = teacher.in_hand(unasked)
        retries = teacher.count_retries({*unasked, *self.spent})
        calls_left = self.options.most - len(in_hand) - len(self.spent) - retries

        def is_new(text: str) -> bool:
            return text not in in_hand and text not in self.asked

        candidates = [text for text in texts if is_new(text) and teacher.can_answer(text)]
        candidates = candidates[: max(_CANDIDATES, calls_left)]
        checks = [*filter(is_new, self._checks(teacher, labelled))][: max(calls_left, 0)]
        wanted = min(calls_left, len(candidates) + len(checks))
        if wanted <= 0:
            _explain_no_questions(calls_left, self.options.most)
            if not in_hand:
                return {}
        with closing(teacher), numpy_threads(1):
            rounds = _Rounds(
                self, dataset, [*labelled, *texts[:_CANDIDATES], *candidates, *in_hand]
            )
            is_sound = rounds.take(in_hand, is_last=wanted <= 0)
            if is_sound and wanted > 0:
                teacher.begin(calls_left, wanted, min(len(labelled), _NEAREST * wanted))
                self._ask(teacher, rounds, checks, candidates, wanted)
        if rounds.kept:
            note(f"The model learns from {counted(len(rounds.kept), 'answer')} of the teacher's.")
        return rounds.kept

    def _checks(self, teacher: Teacher, labelled: Sequence[str]) -> list[str]:
        """Return the labelled texts on which the teacher is checked, the audit's first."""
        checks = [text for text in labelled if teacher.can_answer(text) and not says_nothing(text)]
        checks.sort(key=lambda text: (text not in self.audited, text_key(text)))
        return checks[: min(_MOST_CHECKED, int(_CHECKED_SHARE * self.options.most))]

    def _ask(
        self, teacher: Teacher, rounds: "_Rounds", checks: list[str], texts: list[str], wanted: int
    ) -> None:
        """Ask about `wanted` texts in rounds: all the `checks`, and the most useful `texts`."""
        size = max(_MIN_ROUND_SIZE, ceil(self.options.most / _ROUNDS))
        # If the budget covers every text, there is nothing to choose.
        is_all = wanted == len(checks) + len(texts)
        with track("Asking the teacher", wanted) as advance:
            while wanted > 0:
                count = max(0, min(size, wanted - len(checks)))
                chosen = texts[:count] if is_all else rounds.choose(texts, count)
                asked, checks = rounds.with_nearest([*checks, *chosen]), []
                answers = teacher.answer(asked, advance)
                texts = [text for text in texts if text not in asked]
                # Texts go unanswered only when retries have used up the calls, which ends the run.
                wanted = wanted - len(asked) if 0 < len(asked) == len(answers) else 0
                if not rounds.take(answers, is_last=wanted <= 0):
                    return

    def _teacher(self, data: TrainingData) -> Teacher:
        if self.cells is not None:
            return ColumnTeacher(self.cells, data.examples)
        pieces = Preparation(clean=self.preparation.clean).pieces
        return ChatTeacher(self.options, data.examples, lambda text: pieces(text)[0])


class _Rounds:
    """The teacher's answers so far, and a quick model that learns from them after each round."""

    def __init__(self, consultation: Consultation, dataset: Dataset, texts: Sequence[str]) -> None:
        self._keep, self._examples = consultation.keep, dataset.training.examples.answers()
        self._received: dict[str, Answer] = {}
        self.kept: dict[str, Answer] = {}  # those of them that have passed the checks
        texts = sorted({*texts})
        self._row_of = {text: row for row, text in enumerate(texts)}
        options = with_encoder_for(texts, consultation.fitting)
        options = replace(options, other=None, balance=FitOptions.balance)
        encoder = consultation.encoder or frozen_encoder(options, texts, consultation.embed)
        examples = {*dataset.training.examples.texts}
        preparation = consultation.preparation.without_opening_of(examples)
        self._session = session = Session(
            encoder, texts, options, preparation, consultation.embed, dataset.kind
        )
        self._dataset = replace(dataset, ids=(), texts=(), answers=(), elsewhere=dataset.labelled)
        session.read_rows(session.order)
        without_hints = replace(self._dataset, hints={})
        session.calibrate(without_hints)
        self._untaught = session.solve(without_hints)

    def take(self, answers: Mapping[str, Answer | None], is_last: bool) -> bool:
        """Take in a round's answers, and return whether to go on asking.

        The answers are kept once there are enough of them to show that the teacher has no fault.
        """
        self._received |= {text: answer for text, answer in answers.items() if answer is not None}
        probabilities = self._untaught.probabilities[
            [self._row_of[text] for text in self._received]
        ]
        vectors = self._vectors([*self._received])
        fault = find_fault(self._received, self._untaught.model, probabilities, vectors, is_last)
        if fault:
            warn(f"{fault} So no more were asked for, and the model does not learn from these.")
        elif fault is not None and self._received.keys() > self.kept.keys():
            self._keep({text: y for text, y in self._received.items() if text not in self.kept})
            self.kept = {**self._received}
        return not fault

    def choose(self, texts: Sequence[str], count: int) -> list[str]:
        """Choose doubtful texts, each of which stands for many others."""
        session, hints = self._session, {**self._dataset.hints, **self._received}
        hinted = sorted(hints.keys() - self._examples.keys())
        dataset = replace(self._dataset, hints=hints)
        solution = session.solve(dataset, is_warm=False) if hinted else self._untaught
        doubt = doubt_of(solution.model.head.rule, solution.probabilities, _MIN_DOUBT)
        rows = np.array([self._row_of[text] for text in texts], int)
        rows = rows[np.argsort(~session.worth_asking[rows], kind="stable")]
        rows = rows[: max(count, int(session.worth_asking[rows].sum()))]
        known = self._vectors([*self._examples, *(t for t in hinted if t in self._row_of)])
        chosen = choose_rows(session.vectors, doubt, rows, known, count)
        return [session.texts[row] for row in chosen]

    def with_nearest(self, texts: Sequence[str]) -> dict[str, list[tuple[str, Answer]]]:
        """Map each text to its nearest examples other than itself."""
        examples = [*self._examples.items()]
        cosines = self._vectors(texts) @ self._vectors([*self._examples]).T
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : _NEAREST + 1].tolist()
        return {
            text: [examples[at] for at in order if examples[at][0] != text][:_NEAREST]
            for text, order in zip(texts, nearest, strict=True)
        }

    def _vectors(self, texts: Sequence[str]) -> Floats:
        return self._session.vectors(self._row_of[text] for text in texts)


def _explain_no_questions(calls_left: int, budget: int) -> None:
    if calls_left > 0:
        note("No unlabelled row is left to ask the teacher about.")
    else:
        note(
            f"The teacher has had {counted(budget - calls_left, 'call')}, and its budget is "
            f"{budget:,}, so it is not asked again. For more, raise {option('budget')}."
        )
