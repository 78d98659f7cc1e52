"""Tuning the encoder on the labels so far, while the person goes on."""

from collections.abc import Callable, Collection, Hashable

from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.machine import limited_to, usable_cores
from handful.core.model import Model
from handful.core.notices import suppress_notices
from handful.core.progress import shown_by
from handful.learning.predict import probabilities
from handful.learning.session import Solution
from handful.workbench.jobs import Jobs, message_of, start_thread


class Tuning:
    """One run, on the `labelled` rows that there were at its start, under these `codes`."""

    def __init__(
        self,
        tune: Callable[[], Model],
        dataset: Dataset,
        codes: Collection[Hashable],
        embed: Embed,
        on_change: Callable[[], None],
    ) -> None:
        self.labelled, self.codes, self.jobs = len(dataset.labelled), codes, Jobs(on_change)
        self.solution: Solution | None = None
        self.error = ""

        def run() -> None:
            try:
                cores = max(1, usable_cores() - 1)  # one is left for the page
                with shown_by(self.jobs), suppress_notices(), limited_to(cores):
                    model = tune()
                    scores = probabilities(
                        model, dataset.texts, model.reusing(embed), dataset.contexts
                    )
                self.solution = Solution(
                    model, scores, model.answers(dataset.texts, dataset.contexts)
                )
            except Exception as error:
                self.error = message_of(error)
            on_change()

        start_thread(run)
