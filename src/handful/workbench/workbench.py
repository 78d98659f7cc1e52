"""The models that work beside the person: the live one, a tuned one and a teacher."""

from collections.abc import Hashable
from dataclasses import replace

from handful.actions.tasks import fit_options, frozen_options
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, Spelling, in_python
from handful.core.notices import heard_by, suppress_notices
from handful.core.preparation import Preparation
from handful.learning.checkpoints import frozen_encoder
from handful.learning.languages import with_encoder_for
from handful.learning.session import Session, Solution
from handful.project.snapshot import Snapshot
from handful.teacher.options import TeacherOptions
from handful.workbench.asking import Asking
from handful.workbench.fitting import Fit
from handful.workbench.learning import Learned, Learning, Lesson
from handful.workbench.open_project import OpenProject
from handful.workbench.results import Results
from handful.workbench.tuning import Tuning


class Workbench(OpenProject):
    def __init__(self, encoder: str | None, embed: Embed) -> None:
        super().__init__(encoder)
        self._embed = embed
        self.learning: Learning | None = None
        self.tuning: Tuning | None = None
        self.teacher = TeacherOptions()  # as last named
        self.asking: Asking | None = None
        self._read_as: object = None  # what the vectors in memory depend on
        self._results: tuple[Hashable, Results] | None = None

    def close(self) -> None:
        with self.lock:
            if self.learning:
                self.learning.stop(seconds=3)
            self._stop_asking()
            self.work = self.preview = self.learning = self.tuning = None
            self.trouble = ""
            self.on_change()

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
    def tuned(self) -> Solution | None:
        """The tuned model's answers, until the codebook changes."""
        is_current = self.tuning and self.tuning.codes == _codes_of(self.dataset)
        return self.tuning.solution if self.tuning and is_current else None

    @property
    def solution(self) -> Solution | None:
        return self.tuned or self.learned.solution

    def tune(self) -> None:
        with self.lock:
            if self.tuning and not (self.tuning.solution or self.tuning.error):
                return
            dataset, tune = self.dataset, self.results().tune
            codes = _codes_of(dataset)
            self.tuning = Tuning(tune, dataset, codes, self._embed, lambda: self.on_change())
            self.on_change()

    def drop_tuning(self) -> None:
        with self.lock:
            self.tuning = None
            self.on_change()

    def results(self, spelling: Spelling = in_python, at_once: bool = False) -> Results:
        """The counts and downloads. `at_once`, a recent fit may answer the unlabelled rows."""
        with self.lock:
            self.follow_files()
            work, learning = self.require_work(), self.learning
            assert learning
            lesson = (at_once and learning.stand_in) or learning.lesson
            key = self.revision, lesson.revision, spelling
            if self._results is None or self._results[0] != key:
                warnings = [notice.message for notice in self.notices if notice.is_warning]
                hidden = self.queue.reserved(self.dataset)
                self._results = key, Results(work, lesson.fit, hidden, warnings, spelling)
            return self._results[1]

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
        self.tuning = self.tuning if has_same_texts else None
        can_go_on = has_same_texts and read_as == self._read_as
        if self.learning and can_go_on and not self.learning.error:
            self.learning.learn(lesson)
            return
        if self.learning:
            self.learning.stop()
        self.learning, self._read_as = Learning(start, lesson, lambda: self.on_change()), read_as


def _codes_of(dataset: Snapshot) -> set[Hashable]:
    book = dataset.codebook
    return {(dataset.question.id, book.require(label).id, label) for label in dataset.labels}
