"""The full fit: the model that `classify` would fit on the labels so far."""

import gc
from collections.abc import Callable

from handful.actions.summary import fit_scorer
from handful.actions.tasks import Task, task_of
from handful.core.errors import HandfulError
from handful.core.notices import cache_with_warnings
from handful.encoders.hub import lasting_name
from handful.exchange.work import Work
from handful.learning.fit import plan_fit
from handful.learning.scoring import RowScorer
from handful.learning.session import Session


class Fit:
    """One full fit, which the live predictions, the counts and the downloads share.

    `task()` and `scorer()` do their work on the first call, and then return the same result.
    """

    def __init__(self, work: Work, session: Callable[[], Session]) -> None:
        self._work, self.session = work, session
        self.task = cache_with_warnings(self._find_task)
        self.scorer = cache_with_warnings(self._fit)

    def _find_task(self) -> Task:
        if len(self._work.dataset.labels) < 2:
            raise HandfulError("There is nothing to choose between yet. Make at least two labels.")
        return task_of(self._work, self._work.dataset)

    def _fit(self) -> RowScorer:
        # Earlier fits are in reference cycles, and each one holds the sheet's vectors.
        gc.collect()
        task, session = self.task(), self.session()
        opened = {lasting_name(session.options.encoder): session.encoder}
        plan = plan_fit(task.dataset.training, task.options, opened)
        return fit_scorer(task, plan, session.embed)
