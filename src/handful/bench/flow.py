"""The workbench's own loop, without a browser. True labels stand in for the person."""

import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from handful.app.findings import REACHES
from handful.app.rows import queue_of
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet, label_names
from handful.core.answers import Answer
from handful.core.arrays import Floats
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.exchange.request import Request
from handful.insight.counting.more_rows import rows_for_reaches
from handful.learning.options import FitOptions
from handful.project.edits import draw_audit
from handful.tables.table import Table
from handful.tables.writing import write_table
from handful.workbench.mixing import Mode
from handful.workbench.workbench import Workbench

_HALF = 100  # Each simulated person labels twice this many rows.
_CHECK_EVERY = 20  # The intervals are checked after this many labels.


def measure_flow(sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
    """Compare labelling mixed rows with labelling useful rows first and then a separate audit.

    The labels' names are given from the start.
    """
    if len(sheet.texts) <= 2 * _HALF:
        raise HandfulError(f"{sheet.name} is too small. Give a sheet of over {2 * _HALF} rows.")
    figures, checks = {}, []
    with TemporaryDirectory() as folder:
        with closing(_Person(sheet, Path(folder, "mixed.csv"), fitting, embed)) as mixed:
            for done in range(_CHECK_EVERY, 2 * _HALF + 1, _CHECK_EVERY):
                mixed.label(_CHECK_EVERY, "mixed")
                checks.append(mixed.check_intervals())
                if done == _HALF:
                    figures["Right after 100"] = mixed.share_right()
        with closing(_Person(sheet, Path(folder, "apart.csv"), fitting, embed)) as apart:
            apart.label(_HALF, "useful")
            figures["Only teaching"] = apart.share_right()
            apart.bench.change(
                lambda project, dataset: draw_audit(project, dataset, _HALF, fitting.seed), "audit"
            )
            apart.label(_HALF, "random", waits=False)
            audit_widths = apart.check_intervals().widths
    # A person may stop as soon as the page says that one of its two coarsest precisions is reached.
    stops = [
        next((check for check in checks if not check.rows_needed[precision]), checks[-1])
        for precision in (0, 1)
    ]
    return figures | {
        "Narrower": 100 * float(1 - checks[-1].widths.mean() / audit_widths.mean()),
        "Hold after 200": checks[-1].coverage,
        "Hold on stopping": float(np.mean([check.coverage for check in stops])),
    }


class _Intervals(NamedTuple):
    widths: Floats  # For each label, as a share of the rows.
    coverage: float  # The percentage of the intervals that hold the true count.
    rows_needed: list[int]  # The further rows that the page asks for, at each precision.


class _Person:
    """A simulated person, who opens a sheet in the workbench and gives rows their true labels."""

    def __init__(self, sheet: WholeSheet, path: Path, fitting: FitOptions, embed: Embed) -> None:
        self._truth = [[*map(str, answer.labels)] for answer in sheet.answers]
        # The ids decide the order of the random rows, so each draw has different ones.
        rows = ([f"{fitting.seed}-{at}", text] for at, text in enumerate(sheet.texts))
        write_table(Table.of("", ["id", "text"], rows), path, "csv")
        self.bench = Workbench(fitting.encoder, embed)
        self.bench.open(path, Request(kind=sheet.kind, labels=label_names(sheet.answers)))
        while not self._has_read_every_row():
            self._pause()

    def close(self) -> None:
        self.bench.close()

    def label(self, count: int, mode: Mode, waits: bool = True) -> None:
        """Label `count` rows. With `waits`, let the model learn each label before the next.

        As on the page, the next row is chosen before the model has learned the one on show.
        """
        bench, row = self.bench, None
        for _ in range(count):
            while waits and bench.learned.revision != bench.revision:
                self._pause()
            row = row or queue_of(bench, mode, "tab", "")[0]
            following = queue_of(bench, mode, "tab", row["key"])[:1]
            self._answer(row["key"], row["is_random"])
            row = next(iter(following), None)

    def share_right(self) -> float:
        """Return the percentage of the downloaded sheet that is right, typed labels included."""
        scored = self.bench.results().summary.scored
        right = 0
        for row, marks in zip(scored.rows, scored.evidence.carried, strict=True):
            labels = {str(scored.labels[at]) for at in np.flatnonzero(marks).tolist()}
            right += labels == set(self._truth[row])
        return 100 * right / len(self._truth)

    def check_intervals(self) -> _Intervals:
        summary = self.bench.results().summary
        widths, holds = [], []
        for count in summary.count().counts:
            true = sum(str(count.label) in self._truth[row] for row in summary.scored.rows)
            low = count.low or 0
            high = count.base if count.high is None else count.high
            widths.append((high - low) / count.base)
            holds.append(low <= true <= high)
        needed = rows_for_reaches(summary.scored.tally, REACHES)
        return _Intervals(np.array(widths), 100 * float(np.mean(holds)), needed)

    def _has_read_every_row(self) -> bool:
        session = self.bench.learning.session if self.bench.learning else None
        return session is not None and not len(session.unread)

    def _answer(self, key: str, is_random: bool) -> None:
        bench, labels = self.bench, self._truth[self.bench.dataset.view.place_of(key)]
        bench.change(
            lambda _, dataset: bench.queue.answer(dataset, key, Answer.of(labels), is_random),
            "a label",
        )

    def _pause(self) -> None:
        if self.bench.learning and self.bench.learning.error:
            raise HandfulError(self.bench.learning.error)
        time.sleep(0.005)
