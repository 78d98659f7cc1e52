"""A project that is labelled and audited through the product's own code. True labels stand in for
the person."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from handful.actions.summary import Summary, summarise_work
from handful.actions.tasks import FitInputs
from handful.core.answers import Answer, AnswerKind, each_label
from handful.core.arrays import Mask
from handful.core.embedded import Embed
from handful.exchange.intake import add_to
from handful.exchange.opening import open_project
from handful.exchange.request import Request
from handful.learning.options import FitOptions
from handful.project.edits import draw_audit, set_labels
from handful.project.project import Project
from handful.tables.inputs import as_table

Batches = Mapping[str, Sequence[Mapping[str, Any]]]
_OPTIONS = ("method", "encoder", "seed")


class AuditedProject:
    """`truth` has the answer for each row of the `batches`. The first `examples` are labelled."""

    def __init__(
        self,
        batches: Batches,
        truth: Sequence[Answer],
        kind: AnswerKind,
        examples: int,
        fitting: FitOptions,
    ) -> None:
        self.truth = truth
        self._request = Request(options={name: getattr(fitting, name) for name in _OPTIONS})
        names = sorted({str(label) for answer in truth for label in each_label(answer)})
        tables = [
            as_table([{"id": f"{name} {at}", **row} for at, row in enumerate(rows)], name)
            for name, rows in batches.items()
        ]
        self._project = Project()
        add_to(self._project, tables, Request(kind=kind, labels=names, id_column="id"))
        self.answer(range(examples))
        self._start = self._project.log

    def audit(self, size: int, seed: int) -> None:
        """In the place of any earlier audit, and of the labels that followed it."""
        self._project = Project(None, self._start)
        work = open_project(self._project, self._request)
        work = work.change(
            "an audit", lambda project: draw_audit(project, work.dataset, size, seed)
        )
        self.answer(work.dataset.waiting)

    def answer(self, places: Iterable[int]) -> None:
        dataset = open_project(self._project, self._request).dataset
        answers = {dataset.view.keys[at]: self.truth[at] for at in places}
        with self._project.changing("the answers"):
            set_labels(self._project, dataset, answers)

    def summary(self, embed: Embed) -> Summary:
        return summarise_work(open_project(self._project, self._request), FitInputs(embed=embed))

    def truth_of(self, summary: Summary) -> Mask:
        """[T, N], for the summary's rows and labels."""
        rows = (each_label(self.truth[at]) for at in summary.scored.rows)
        return np.array([[label in own for label in summary.scored.labels] for own in rows])
