"""An open project together with its models: the live one, a tuned one and a teacher."""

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
from handful.project.view import View
from handful.tables.splits import Columns
from handful.teacher.options import TeacherOptions
from handful.workbench.asking import Asking
from handful.workbench.fitting import Fit
from handful.workbench.learning import FitInput, Learned, Learning
from handful.workbench.open_project import OpenProject
from handful.workbench.predictions import Predictions
from handful.workbench.results import Results
from handful.workbench.tuned_store import Codes, TunedFacts, TunedStore
from handful.workbench.tuning import Tuned, Tuning


class Workbench(OpenProject):
    """An open question whose models follow its labels. Hold `lock` to read a consistent state."""

    def __init__(self, encoder: str | None, embed: Embed) -> None:
        super().__init__(encoder)
        self._embed = embed
        self.learning: Learning | None = None
        self.tuning: Tuning | None = None
        self.teacher = TeacherOptions()  # the teacher that was named last
        self.asking: Asking | None = None
        self.counting = threading.Lock()  # Only one thread at a time may use a summary.
        self._encoding_settings: object = None  # what the live model's vectors depend on
        # Each of these caches holds its key and then its value.
        self._results: tuple[Hashable, Results] | None = None
        self._columns: tuple[View, object, Columns] | None = None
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
        """The sheet's columns. They are cached until the rows, roles or batches change."""
        with self.lock:
            work = self.require_work()
            view, key = work.dataset.view, (work.project.outline, [*work.project.batches.values()])
            if self._columns is None or self._columns[0] is not view or self._columns[1] != key:
                self._columns = view, key, columns_of(work)
            return self._columns[2]

    @property
    def predictions(self) -> Predictions:
        """The current model's predictions, as far as a screen may show them."""
        with self.lock:
            dataset, solution, cached = self.dataset, self.solution, self._predictions
            if cached is None or cached[0] is not dataset or cached[1].solution is not solution:
                session = self.learning.session if self.learning else None
                embed = session.embed if session else self._embed
                hidden = self.queue.reserved(dataset)
                self._predictions = cached = dataset, Predictions(dataset, solution, hidden, embed)
            return cached[1]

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
        """The latest solve, without its solution if a label has since been renamed or removed."""
        learned = self.learning.learned if self.learning else Learned()
        is_current = self.work and _codes_of(self.dataset).issuperset(learned.codes)
        return learned if is_current else replace(learned, solution=None)

    @property
    def tuned(self) -> Tuned | None:
        """The tuned model, if there is one and the labels are still those it was tuned for."""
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
        """Return the counts and downloads for the labels so far.

        With `at_once`, a recent fit may predict the unlabelled rows, to save waiting for a new one.
        """
        with self.lock:
            self.follow_files()
            work, learning, tuned = self.require_work(), self.learning, self.tuned
            assert learning
            stand_in = learning.stand_in if at_once else None
            fit_input = stand_in or learning.fit_input
            scorer = tuned.scorer if tuned else None
            key = self.revision, scorer or fit_input.revision, spelling
            if self._results is None or self._results[0] != key:
                warnings = [notice.message for notice in self.notices if notice.is_warning]
                hidden = self.queue.reserved(self.dataset)
                results = Results(
                    work, self.columns, fit_input.fit, scorer, hidden, warnings, spelling
                )
                self._results = key, results
            return self._results[1]

    @property
    def _tuned_store(self) -> TunedStore:
        return TunedStore(self.project_path or self.path, self.question)

    def _start_tuning(self, facts: TunedFacts) -> None:
        assert self.learning
        fit, store = self.learning.fit_input.fit, self._tuned_store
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
        """Give the latest labels to the live model, and drop what belongs to another question."""
        dataset = self.dataset
        if before is None or before.question.id != dataset.question.id:
            self._stop_asking()
            has_same_texts = False
        else:
            has_same_texts = before.view is dataset.view or before.texts == dataset.texts
        self._update_live_model(has_same_texts)
        if not has_same_texts:
            self.tuning = None
        if self.tuning is None:
            self._open_kept_model()

    def _update_live_model(self, has_same_texts: bool) -> None:
        """Ask for a new solve, or start a new live model if the texts must be encoded again."""
        work, dataset = self.require_work(), self.dataset
        asked = work.options_for(dataset)
        options, examples = frozen_options(asked), {row.text for row in dataset.labelled} - {""}
        with suppress_notices():
            preparation = Preparation((), asked.get("clean"), asked.get("window"))
            preparation = preparation.without_opening_of(examples)
        excluded = {*dataset.skipped, *dataset.waiting, *self.queue.reserved(dataset)}
        fit, codes = Fit(work, self.require_session), _codes_of(dataset)
        fit_input = FitInput(self.revision, dataset, fit_options(asked), excluded, codes, fit)

        def start() -> Session:
            with heard_by(lambda notice: self.notices.append(notice)):
                texts = [*dataset.pool, *(row.text for row in dataset.labelled)]
                chosen = with_encoder_for(texts, options)
                encoder = frozen_encoder(chosen, texts, self._embed)
            return Session(encoder, dataset.texts, chosen, preparation, self._embed, dataset.kind)

        # Each solve takes `other` and `balance` anew, so a change of those keeps the vectors.
        lasting_options = replace(options, other=None, balance="learn")
        settings = preparation, lasting_options, dataset.kind.is_single
        keeps_vectors = has_same_texts and settings == self._encoding_settings
        if self.learning and keeps_vectors and not self.learning.error:
            self.learning.learn(fit_input)
            return
        if self.learning:
            self.learning.stop()
        self.learning = Learning(start, fit_input, lambda: self.on_change())
        self._encoding_settings = settings


def _codes_of(dataset: Snapshot) -> Codes:
    return frozenset((dataset.codebook.require(label).id, str(label)) for label in dataset.labels)
