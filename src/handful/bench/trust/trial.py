"""One draw of one task, and the fits that an experiment makes of it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from handful.bench.tasks import Rows, Task
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.model import Model
from handful.core.preparation import Preparation
from handful.learning.fit import fit_model, fit_planned, plan_fit
from handful.learning.options import FitOptions
from handful.learning.predict import probabilities


@dataclass(frozen=True)
class Draw:
    """The input of one experiment. The fit's seed is also the number of the draw."""

    task: Task
    fitting: FitOptions
    shots: int
    test: Rows
    labelled: Path | None
    embed: Embed

    @property
    def examples(self) -> Rows:
        return self.task.examples(self.shots, self.fitting.seed)

    @property
    def random(self) -> np.random.Generator:
        """A new generator each time, which always starts from the draw's seed."""
        return np.random.default_rng(self.fitting.seed)

    @property
    def pool(self) -> Rows:
        """The task's unlabelled texts, with their true labels."""
        assert self.labelled is not None
        return self.task.labelled_pool(self.labelled)

    def fit_on_sheet(self, rows: Rows, sheet: Rows) -> Model:
        """Fit on `rows`, with the texts of `sheet` as the pool. Its labels are not used."""
        data = Dataset.of(rows.texts, rows.labels, unlabelled=sheet.texts).training
        return fit_planned(plan_fit(data, self.fitting), data, Preparation(), self.embed)

    def fit(self, rows: Rows, other: str | None = None) -> Model:
        return fit_model(rows.as_dataset(), replace(self.fitting, other=other), None, self.embed)

    def accuracy(self, rows: Rows, other: str | None = None) -> float:
        """Return the test accuracy of a fit on these rows. With one label, that is always given."""
        answers = [rows.labels[0]] * len(self.test.texts)
        if len(set(rows.labels)) > 1:
            model = self.fit(rows, other)
            best = probabilities(model, self.test.texts, self.embed).argmax(axis=1)
            answers = [model.labels[at] for at in best]
        return float(np.mean([a == y for a, y in zip(answers, self.test.labels, strict=True)]))
