"""A project that is labelled and audited through the product's own code. True labels stand in for
the person."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from handful.core.arrays import Mask
from handful.core.embedded import Embed
from handful.core.labels import Answer, each_label
from handful.project.edits import set_labels
from handful.project.intake import add_sheets
from handful.project.opening import open_project
from handful.project.project import Project
from handful.project.request import Request
from handful.tables.inputs import as_table
from handful.workflow.asking import write_audit
from handful.workflow.options import FitOptions
from handful.workflow.summary import Summary, summarise_work
from handful.workflow.tasks import Extras

Batches = Mapping[str, Sequence[Mapping[str, Any]]]
_OPTIONS = ("method", "encoder", "seed")


class AuditedProject:
    """`truth` has the answer for each row of the `batches`. The first `examples` are labelled."""

    def __init__(
        self, batches: Batches, truth: Sequence[Answer], examples: int, fitting: FitOptions
    ) -> None:
        self.truth, several = truth, isinstance(truth[0], tuple)
        self._request = Request(options={name: getattr(fitting, name) for name in _OPTIONS})
        names = sorted({str(label) for answer in truth for label in each_label(answer)})
        tables = [
            as_table([{"id": f"{name} {at}", **row} for at, row in enumerate(rows)], name)
            for name, rows in batches.items()
        ]
        with TemporaryDirectory() as folder:
            request = Request(multi_label=several, labels=names)
            project, _ = add_sheets(Path(folder, "sheet.handful"), tables, request, None, "id")
        self._project = Project(None, project.log)
        self.answer(range(examples))
        self._start = self._project.log

    def audit(self, size: int, seed: int) -> None:
        """In the place of any earlier audit, and of the labels that followed it."""
        self._project = Project(None, self._start)
        work = open_project(self._project, self._request)
        self.answer(write_audit(work, size, seed, False, lambda _: None).waiting)

    def answer(self, places: Iterable[int]) -> None:
        (now,) = open_project(self._project, self._request).snapshots
        answers = {now.view.keys[at]: each_label(self.truth[at]) for at in places}
        with self._project.changing("the answers"):
            set_labels(self._project, now, answers)

    def summary(self, embed: Embed) -> Summary:
        return summarise_work(open_project(self._project, self._request), None, Extras(), embed)

    def truth_of(self, summary: Summary) -> Mask:
        """[T, N], for the summary's rows and labels."""
        rows = (each_label(self.truth[at]) for at in summary.scored.rows)
        return np.array([[label in own for label in summary.scored.labels] for own in rows])
