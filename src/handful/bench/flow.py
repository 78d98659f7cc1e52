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
from handful.bench.whole_sheets import WholeSheet
from handful.core.answers import Answer, each_label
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

_HALF, _LOOKS = 100, 20  # decisions; and those between two looks at the intervals


def measure_flow(sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
    """Mixed rows, beside useful rows and then a separate audit. The labels are named first."""
    figures, looks = {}, []
    with TemporaryDirectory() as folder:
        with closing(mixed := _Person(sheet, Path(folder, "mixed.csv"), fitting, embed)):
            for done in range(_LOOKS, 2 * _HALF + 1, _LOOKS):
                mixed.label(_LOOKS, "mixed")
                looks.append(mixed.look())
                if done == _HALF:
                    figures["Right after 100"] = mixed.share_right()
        with closing(apart := _Person(sheet, Path(folder, "apart.csv"), fitting, embed)):
            apart.label(_HALF, "useful")
            figures["Only teaching"] = apart.share_right()
            apart.bench.change(
                lambda own, dataset: draw_audit(own, dataset, _HALF, fitting.seed), "audit"
            )
            apart.label(_HALF, "random", waits=False)
            widths = apart.look().widths
    stops = (next((each for each in looks if not each.needed[at]), looks[-1]) for at in (0, 1))
    return figures | {
        "Narrower": 100 * float(1 - looks[-1].widths.mean() / widths.mean()),
        "Hold after 200": looks[-1].holds,
        "Hold on stopping": float(np.mean([look.holds for look in stops])),
    }


class _Look(NamedTuple):
    widths: Floats  # of the intervals, as shares
    holds: float  # in per cent
    needed: list[int]  # the further rows that the page asks for, for each precision


class _Person:
    def __init__(self, sheet: WholeSheet, path: Path, fitting: FitOptions, embed: Embed) -> None:
        self._truth = [[*map(str, each_label(answer))] for answer in sheet.answers]
        rows = ([f"{fitting.seed}-{at}", text] for at, text in enumerate(sheet.texts))
        write_table(Table.of("", ["id", "text"], rows), path, "csv")  # the ids decide the order
        names = sorted({label for own in self._truth for label in own})
        self.bench = Workbench(fitting.encoder, embed)
        self.bench.open(path, Request(kind=sheet.kind, labels=names))
        while (
            not self.bench.learning
            or not (session := self.bench.learning.session)
            or len(session.unread)
        ):
            self._pause()

    def close(self) -> None:
        self.bench.close()

    def label(self, count: int, mode: Mode, waits: bool = True) -> None:
        """The next row is chosen before the model has learned the one on show, as on the page."""
        bench, row = self.bench, None
        for _ in range(count):
            while waits and bench.learned.revision != bench.revision:
                self._pause()
            row = row or queue_of(bench, mode, "tab", "")[0]
            following = queue_of(bench, mode, "tab", row["key"])[:1]
            self._answer(row["key"], row["is_random"])
            row = next(iter(following), None)

    def share_right(self) -> float:
        """Of the sheet as it would be downloaded, the person's own rows included."""
        scored = self.bench.results().summary.scored
        given = (
            {str(scored.labels[at]) for at in np.flatnonzero(own).tolist()}
            for own in scored.evidence.carried
        )
        right = sum(own == {*self._truth[row]} for row, own in zip(scored.rows, given, strict=True))
        return 100 * right / len(self._truth)

    def look(self) -> _Look:
        summary, widths, holds = self.bench.results().summary, [], []
        for count in summary.count().counts:
            true = sum(str(count.label) in self._truth[row] for row in summary.scored.rows)
            low, high = count.low or 0, count.base if count.high is None else count.high
            widths.append((high - low) / count.base)
            holds.append(low <= true <= high)
        needed = rows_for_reaches(summary.scored.tally, REACHES)
        return _Look(np.array(widths), 100 * float(np.mean(holds)), needed)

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
