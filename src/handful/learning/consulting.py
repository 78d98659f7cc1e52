"""Asking a teacher about the texts that would teach most, in rounds, within a budget."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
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
_ROUNDS, _FEWEST_A_ROUND = 6, 20
_CURIOSITY = 0.1  # the doubt that even a sure answer gets
_CANDIDATES, _NEAREST = 10_000, 4
# Of the budget, this share goes on rows that people have labelled, to check the teacher.
_CHECKED_SHARE, _MOST_CHECKED = 0.1, 50


@dataclass(frozen=True)
class Consultation:
    options: TeacherOptions
    fitting: FitOptions
    embed: Embed
    preparation: Preparation
    cells: Mapping[str, Any] | None = None  # a column's answer for each text
    asked: Collection[str] = ()  # the texts that this teacher has answered already
    spent: Collection[str] = ()  # those of them that count towards the budget
    audited: Collection[str] = ()  # the examples that check it best
    keep: Callable[[HintsByText], None] = lambda hints: None  # it is given each round's answers
    encoder: Encoder | None = None  # if it is open already

    def run(self, dataset: Dataset) -> HintsByText:
        """Ask the teacher, and give its new answers. There are none if they would not help."""
        teacher = self._teacher(data := dataset.training)
        labelled = [*data.examples.answers()]
        texts = sorted((t for t in data.unlabelled if not says_nothing(t)), key=text_key)
        unasked = [text for text in (*labelled, *texts) if text not in self.asked]
        found, retries = teacher.in_hand(unasked), teacher.count_retries({*unasked, *self.spent})
        left = self.options.most - len(found) - len(self.spent) - retries
        fresh = (t for t in texts if t not in found and t not in self.asked)
        candidates = [*filter(teacher.can_answer, fresh)][: max(_CANDIDATES, left)]
        checks = [t for t in labelled if teacher.can_answer(t) and not says_nothing(t)]
        checks.sort(key=lambda text: (text not in self.audited, text_key(text)))
        checks = checks[: min(_MOST_CHECKED, int(_CHECKED_SHARE * self.options.most))]
        checks = [t for t in checks if t not in found and t not in self.asked][: max(left, 0)]
        wanted = min(left, len(candidates) + len(checks))
        if wanted <= 0:
            _say_why_none_is_asked(left, self.options.most)
            if not found:
                return {}
        with closing(teacher), numpy_threads(1):
            rounds = _Rounds(self, dataset, [*labelled, *texts[:_CANDIDATES], *candidates, *found])
            is_sound = rounds.take(found, is_last=wanted <= 0)
            if is_sound and wanted > 0:
                teacher.begin(left, wanted, min(len(labelled), _NEAREST * wanted))
                self._ask(teacher, rounds, checks, candidates, wanted)
        if rounds.kept:
            note(f"The model learns from {counted(len(rounds.kept), 'answer')} of the teacher's.")
        return rounds.kept

    def _ask(
        self, teacher: Teacher, rounds: "_Rounds", checks: list[str], texts: list[str], wanted: int
    ) -> None:
        size = max(_FEWEST_A_ROUND, -(-self.options.most // _ROUNDS))
        is_all = wanted == len(checks) + len(texts)  # so there is nothing to choose
        with track("Asking the teacher", wanted) as advance:
            while wanted > 0:
                count = max(0, min(size, wanted - len(checks)))
                chosen = texts[:count] if is_all else rounds.choose(texts, count)
                asked, checks = rounds.with_nearest([*checks, *chosen]), []
                answers = teacher.answer(asked, advance)
                texts = [text for text in texts if text not in asked]
                # Some go unanswered only when retries have used up the calls.
                wanted = wanted - len(asked) if 0 < len(asked) == len(answers) else 0
                if not rounds.take(answers, is_last=wanted <= 0):
                    return

    def _teacher(self, data: TrainingData) -> Teacher:
        if self.cells is not None:
            return ColumnTeacher(self.cells, data.examples)
        pieces = Preparation(clean=self.preparation.clean).pieces
        return ChatTeacher(self.options, data.examples, lambda text: pieces(text)[0])


class _Rounds:
    """The model that learns from the answers as they come."""

    def __init__(self, consultation: Consultation, dataset: Dataset, texts: Sequence[str]) -> None:
        self._keep, self._answers = consultation.keep, dataset.training.examples.answers()
        self._found, self.kept = dict[str, Answer](), dict[str, Answer]()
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
        session.calibrate(untaught := replace(self._dataset, hints={}))
        self._before = session.solve(untaught)

    def take(self, answers: Mapping[str, Answer | None], is_last: bool) -> bool:
        """Whether the teacher is worth going on with. Answers are kept once that can be told."""
        self._found |= {text: answer for text, answer in answers.items() if answer is not None}
        chances = self._before.probabilities[[self._row_of[text] for text in self._found]]
        vectors = self._vectors([*self._found])
        fault = find_fault(self._found, self._before.model, chances, vectors, is_last)
        if fault:
            warn(f"{fault} So no more were asked for, and the model does not learn from these.")
        elif fault is not None and self._found.keys() > self.kept.keys():
            self._keep({text: y for text, y in self._found.items() if text not in self.kept})
            self.kept = {**self._found}
        return not fault

    def choose(self, texts: Sequence[str], count: int) -> list[str]:
        """Choose doubtful texts, each of which stands for many others."""
        session, hints = self._session, {**self._dataset.hints, **self._found}
        hinted = sorted(hints.keys() - self._answers.keys())
        dataset = replace(self._dataset, hints=hints)
        solution = session.solve(dataset, is_warm=False) if hinted else self._before
        doubt = doubt_of(solution.model.head.rule, solution.probabilities, _CURIOSITY)
        rows = np.array([self._row_of[text] for text in texts], int)
        rows = rows[np.argsort(~session.worth_asking[rows], kind="stable")]
        rows = rows[: max(count, int(session.worth_asking[rows].sum()))]
        known = self._vectors([*self._answers, *(t for t in hinted if t in self._row_of)])
        chosen = choose_rows(session.vectors, doubt, rows, known, count)
        return [session.texts[row] for row in chosen]

    def with_nearest(self, texts: Sequence[str]) -> dict[str, list[tuple[str, Answer]]]:
        """Each text with its nearest examples, itself aside."""
        examples = [*self._answers.items()]
        cosines = self._vectors(texts) @ self._vectors([*self._answers]).T
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : _NEAREST + 1].tolist()
        return {
            text: [examples[at] for at in own if examples[at][0] != text][:_NEAREST]
            for text, own in zip(texts, nearest, strict=True)
        }

    def _vectors(self, texts: Sequence[str]) -> Floats:
        return self._session.vectors(self._row_of[text] for text in texts)


def _say_why_none_is_asked(left: int, budget: int) -> None:
    if left > 0:
        note("No unlabelled row is left to ask the teacher about.")
    else:
        note(
            f"The teacher has had {counted(budget - left, 'call')}, and its budget is "
            f"{budget:,}, so it is not asked again. For more, raise {option('budget')}."
        )
