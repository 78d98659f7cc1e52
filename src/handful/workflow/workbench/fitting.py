"""The model that `classify` would fit at one moment of the labelling."""

import gc
from collections.abc import Callable
from dataclasses import replace

from handful.core.errors import HandfulError
from handful.core.model import Model
from handful.core.notices import cache_with_warnings
from handful.insight.counting.scored import Scored
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.workflow.fit import plan_fit
from handful.workflow.options import FitOptions
from handful.workflow.scoring import RowScorer, refit_from_data, score_snapshot
from handful.workflow.session import Session
from handful.workflow.tasks import Task, task_of


class Fit:
    """The full fit, made once for the live predictions, the counts and the downloads alike."""

    def __init__(
        self, work: Work, session: Callable[[], Session], options: Callable[[], FitOptions]
    ) -> None:
        self._work, self.session, self.options = work, session, options
        self.task = cache_with_warnings(self._find_task)
        self._fitted = cache_with_warnings(self._fit)

    def model(self) -> Model:
        return self._fitted()[0]

    def score(self, now: Snapshot) -> tuple[Model, Scored]:
        """Score the rows of `now`, which may be a later moment with the same codebook."""
        model, scorer = self._fitted()
        return model, score_snapshot(now, scorer)

    def _find_task(self) -> Task:
        (now,) = self._work.snapshots
        if len(now.labels) < 2:
            raise HandfulError("There is nothing to choose between yet. Make at least two labels.")
        return task_of(self._work, now)

    def _fit(self) -> tuple[Model, RowScorer]:
        gc.collect()  # earlier fits refer to themselves, and each holds the sheet's vectors
        task, session = self.task(), self.session()
        own, encoder = task.options, session.encoder
        options = replace(self.options(), other=own.other, balance=own.balance)
        plan = replace(plan_fit(task.data, options), start=encoder.checkpoint, encoder=encoder)
        model, refit = refit_from_data(plan, task.data, task.preparation, session.embed)
        return model, RowScorer(model, refit, session.embed)
