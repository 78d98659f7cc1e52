"""A project that is labelled and audited by the product's own code, with a simulated person."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from handful.actions.summary import Summary, summarise_work
from handful.actions.tasks import FitInputs
from handful.bench.whole_sheets import label_names
from handful.core.answers import Answer, AnswerKind, each_label
from handful.core.arrays import Mask
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, counted
from handful.exchange.intake import add_to
from handful.exchange.opening import open_project
from handful.exchange.request import Request
from handful.learning.options import FitOptions
from handful.project.edits import draw_audit, set_labels
from handful.project.project import Project
from handful.tables.inputs import as_table

Batches = Mapping[str, Sequence[Mapping[str, Any]]]  # Each batch's name, with its rows.
_FIT_OPTIONS = ("method", "encoder", "seed")


class AuditedProject:
    """A project in memory, in which true labels stand in for the person.

    `truth` has the answer to each row of the `batches`, in order. The first `examples` rows are
    labelled at the start, and the model is given the name of every label.
    """

    def __init__(
        self,
        batches: Batches,
        truth: Sequence[Answer],
        kind: AnswerKind,
        examples: int,
        fitting: FitOptions,
    ) -> None:
        if examples >= len(truth):
            raise HandfulError(
                f"A sheet has only {counted(len(truth), 'row')}, and {examples:,} are taken as "
                "examples. Give a larger sheet."
            )
        self.truth = truth
        self._request = Request(options={name: getattr(fitting, name) for name in _FIT_OPTIONS})
        tables = [
            as_table([{"id": f"{name} {at}", **row} for at, row in enumerate(rows)], name)
            for name, rows in batches.items()
        ]
        self._project = Project()
        add_to(self._project, tables, Request(kind=kind, labels=label_names(truth), id_column="id"))
        self.answer(range(examples))
        self._log_before_audit = self._project.log

    def audit(self, size: int, seed: int) -> None:
        """Draw and answer an audit, discarding any earlier one and the labels that followed it."""
        self._project = Project(None, self._log_before_audit)
        work = open_project(self._project, self._request)
        work = work.change(
            "an audit", lambda project: draw_audit(project, work.dataset, size, seed)
        )
        self.answer(work.dataset.waiting)

    def answer(self, places: Iterable[int]) -> None:
        """Give the rows at these positions their true labels."""
        dataset = open_project(self._project, self._request).dataset
        answers = {dataset.view.keys[at]: self.truth[at] for at in places}
        with self._project.changing("the answers"):
            set_labels(self._project, dataset, answers)

    def summary(self, embed: Embed) -> Summary:
        return summarise_work(open_project(self._project, self._request), FitInputs(embed=embed))

    def truth_of(self, summary: Summary) -> Mask:
        """Return the true labels of the summary's rows, as a mask of shape [rows, labels]."""
        rows = (each_label(self.truth[at]) for at in summary.scored.rows)
        return np.array([[label in labels for label in summary.scored.labels] for labels in rows])
