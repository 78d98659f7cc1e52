"""The models that work beside the person: the live one, a tuned one and a teacher."""

import threading
from collections.abc import Hashable
from dataclasses import replace

from handful.actions.summary import columns_of
from handful.actions.tasks import fit_options, frozen_options
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, Spelling, in_python
from handful.core.notices import heard_by, suppress_notices
from handful.core.preparation import Preparation
from handful.learning.checkpoints import frozen_encoder
from handful.learning.languages import with_encoder_for
from handful.learning.session import Session, Solution
from handful.project.snapshot import Snapshot
from handful.tables.splits import Columns
from handful.teacher.options import TeacherOptions
from handful.workbench.asking import Asking
from handful.workbench.fitting import Fit
from handful.workbench.learning import Learned, Learning, Lesson
from handful.workbench.open_project import OpenProject
from handful.workbench.predictions import Predictions
from handful.workbench.results import Results
from handful.workbench.tuned_store import Codes, TunedFacts, TunedStore
from handful.workbench.tuning import Tuned, Tuning


class Workbench(OpenProject):
    def __init__(self, encoder: str | None, embed: Embed) -> None:
        super().__init__(encoder)
        self._embed = embed
        self.learning: Learning | None = None
        self.tuning: Tuning | None = None
        self.teacher = TeacherOptions()  # as last named
        self.asking: Asking | None = None
        self.counting = threading.Lock()  # A summary is for one thread at a time.
        self._read_as: object = None  # what the vectors in memory depend on
        self._results: tuple[Hashable, Results] | None = None
        self._columns: tuple[object, Columns] | None = None
        self._predictions: tuple[Snapshot, Predictions] | None = None

    def close(self) -> None:
        with self.lock:
            if self.learning:
                self.learning.stop(seconds=3)
            self._stop_asking()
            self.work = self.preview = self.learning = self.tuning = None
            self._results = self._columns = self._predictions = None
            self.trouble = ""
            self.on_change()

    @property
    def is_busy(self) -> bool:
        """Whether a job that a person started is still going on."""
        return any(job and job.is_running for job in (self.asking, self.tuning))

    @property
    def columns(self) -> Columns:
        """The sheet's other columns. What is found out about them lasts from label to label."""
        with self.lock:
            work = self.require_work()
            read_from = (
                id(work.dataset.view),
                work.project.outline,
                [*work.project.batches.values()],
            )
            if self._columns is None or self._columns[0] != read_from:
                self._columns = read_from, columns_of(work)
            return self._columns[1]

    @property
    def predictions(self) -> Predictions:
        """The model's answers, as far as a screen may show them."""
        with self.lock:
            dataset, solution, kept = self.dataset, self.solution, self._predictions
            if kept is None or kept[0] is not dataset or kept[1].solution is not solution:
                session = self.learning.session if self.learning else None
                embed = session.embed if session else self._embed
                hidden = self.queue.reserved(dataset)
                self._predictions = kept = dataset, Predictions(dataset, solution, hidden, embed)
            return kept[1]

    def require_session(self) -> Session:
        learning = self.learning
        if learning is None or learning.session is None:
            raise HandfulError(
                (learning and learning.error)
                or "The sheet is still being read. Try again in a moment."
            )
        return learning.session

    @property
    def learned(self) -> Learned:
        """The latest solve, without its answers if their labels have changed since."""
        learned = self.learning.learned if self.learning else Learned()
        is_current = self.work and _codes_of(self.dataset).issuperset(learned.codes)
        return learned if is_current else replace(learned, solution=None)

    @property
    def tuned(self) -> Tuned | None:
        """The tuned model, while the labels are those that it was tuned for."""
        is_current = self.tuning and self.tuning.facts.codes == _codes_of(self.dataset)
        return self.tuning.tuned if self.tuning and is_current else None

    @property
    def solution(self) -> Solution | None:
        return tuned.solution if (tuned := self.tuned) else self.learned.solution

    def tune(self) -> None:
        with self.lock:
            if not (self.tuning and self.tuning.is_running):
                token, dataset = self.require_work().store.steps[0].token, self.dataset
                self._start_tuning(TunedFacts(token, _codes_of(dataset), len(dataset.labelled), {}))

    def drop_tuning(self) -> None:
        with self.lock:
            self._tuned_store.delete()
            self.tuning = None
            self.on_change()

    def results(self, spelling: Spelling = in_python, at_once: bool = False) -> Results:
        """The counts and downloads. `at_once`, a recent fit may answer the unlabelled rows."""
        with self.lock:
            self.follow_files()
            work, learning, tuned = self.require_work(), self.learning, self.tuned
            assert learning
            lesson = (at_once and learning.stand_in) or learning.lesson
            scorer = tuned.scorer if tuned else None
            key = self.revision, scorer or lesson.revision, spelling
            if self._results is None or self._results[0] != key:
                warnings = [notice.message for notice in self.notices if notice.is_warning]
                hidden = self.queue.reserved(self.dataset)
                results = Results(
                    work, self.columns, lesson.fit, scorer, hidden, warnings, spelling
                )
                self._results = key, results
            return self._results[1]

    @property
    def _tuned_store(self) -> TunedStore:
        return TunedStore(self.project_path or self.path, self.question)

    def _start_tuning(self, facts: TunedFacts) -> None:
        assert self.learning
        fit, store = self.learning.lesson.fit, self._tuned_store
        self.tuning = Tuning(store, facts, fit, self._embed, lambda: self.on_change())
        self.on_change()

    def _open_kept_model(self) -> None:
        tokens = {step.token for step in self.require_work().store.steps[:1]}
        facts = self._tuned_store.facts(tokens)
        if facts and facts.codes == _codes_of(self.dataset):
            self._start_tuning(facts)

    def _stop_asking(self) -> None:
        if self.asking:
            self.asking.stop()
        self.asking = None

    def _learn(self, before: Snapshot | None) -> None:
        """Give the model the latest labels. It starts anew if it must read the texts again."""
        work, dataset = self.require_work(), self.dataset
        if before is None or before.question.id != dataset.question.id:
            self._stop_asking()
        asked = work.options_for(dataset)
        options, examples = frozen_options(asked), {row.text for row in dataset.labelled} - {""}
        with suppress_notices():
            preparation = Preparation((), asked.get("clean"), asked.get("window"))
            preparation = preparation.without_opening_of(examples)
        excluded = {*dataset.skipped, *dataset.waiting, *self.queue.reserved(dataset)}
        fit, codes = Fit(work, self.require_session), _codes_of(dataset)
        lesson = Lesson(self.revision, dataset, fit_options(asked), excluded, codes, fit)

        def start() -> Session:
            with heard_by(lambda notice: self.notices.append(notice)):
                texts = [*dataset.pool, *(row.text for row in dataset.labelled)]
                chosen = with_encoder_for(texts, options)
                encoder = frozen_encoder(chosen, texts, self._embed)
            return Session(encoder, dataset.texts, chosen, preparation, self._embed, dataset.kind)

        has_same_texts = before and (before.view is dataset.view or before.texts == dataset.texts)
        read_as = preparation, replace(options, other=None, balance="learn"), dataset.kind.is_single
        can_go_on = has_same_texts and read_as == self._read_as
        can_go_on = can_go_on and before and before.question.id == self.question
        if self.learning and can_go_on and not self.learning.error:
            self.learning.learn(lesson)
        else:
            if self.learning:
                self.learning.stop()
            self.learning = Learning(start, lesson, lambda: self.on_change())
            self._read_as = read_as
        if not (has_same_texts and before and before.question.id == self.question):
            self.tuning = None
        if self.tuning is None:
            self._open_kept_model()


def _codes_of(dataset: Snapshot) -> Codes:
    return frozenset((dataset.codebook.require(y).id, str(y)) for y in dataset.labels)
