"""The counts and files that the page offers, each made by the action that the command calls."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from handful.actions.classify import fill_in, write_predictions
from handful.actions.keeping import export
from handful.actions.summary import Summary, score_view
from handful.core.errors import HandfulError, Spelling, spelled
from handful.core.model import Predictor
from handful.core.notices import collect_warnings, warn
from handful.core.predictions import PredictOptions
from handful.exchange.destination import Destination
from handful.exchange.opening import open_project
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.insight.counting.scored import Scored
from handful.learning.scoring import RowScorer
from handful.project.project import Project
from handful.storage.folder import save_model
from handful.storage.withholding import without_examples
from handful.tables.reader import Reader
from handful.tables.splits import Columns
from handful.tables.table import Table
from handful.tables.writing import write_table
from handful.workbench.fitting import Fit


class Download(Destination):
    """A temporary file to download. A workbook that cannot be edited is written anew."""

    def write_table(self, table: Table) -> None:
        table = replace(table, rows=[*table.rows])
        try:
            write_table(table, self.file, self.format)
        except HandfulError as error:
            warn(f"This is a new file, with only the sheet's values. {error.message}")
            write_table(replace(table, origin=None), self.file, self.format)


class Results:
    """The summary and the downloads at one revision. The `hidden` rows are never quoted."""

    def __init__(
        self,
        work: Work,
        columns: Columns,
        fit: Fit,
        tuned: RowScorer | None,
        hidden: Sequence[int],
        warnings: Sequence[str],
        spelling: Spelling,
    ) -> None:
        self._work, self._fit, self._spelling = work, fit, spelling
        self._log, self._log_length = work.store.log, len(work.store.log)
        self._scorer: Callable[[], RowScorer] = (lambda: tuned) if tuned else fit.scorer
        scorer, dataset = self._scorer, work.dataset

        def score() -> tuple[Predictor, Scored]:
            return scorer().model, score_view(scorer(), replace(dataset, hidden=hidden))

        self.summary = Summary(columns, dataset.labels, score, warnings, spelling)

    def work(self, all_rows: bool = False) -> Work:
        """Return a copy of the work at this revision, which later labels do not change."""
        project = Project(None, self._log[: self._log_length])
        request = Request(Reader(label_columns=[self._work.dataset.question.name]))
        work = open_project(project, request) if all_rows else self._work
        project.path = self._work.store.path
        return replace(work, store=project, project=project)

    def write_sheet(self, path: Path) -> None:
        """Write the rows with their labels, and with predictions unless no fit is possible."""
        work, destination, options = (
            self.work(),
            Download.of(path, overwrite=True),
            PredictOptions(),
        )
        try:
            model = self._scorer().model.last
            predictions = fill_in(work.dataset, model, options, self._fit.session().embed)
        except HandfulError as error:
            warn(f"It has your labels, and no predictions. {error.message}")
            export(work, destination)
        else:
            write_predictions(work, work.datasets, [model], [predictions], options, destination)

    def write_model(self, path: Path, with_examples: bool) -> None:
        """Write a ZIP file that holds the model's folder, and any warnings beside it."""
        folder = path.with_suffix("")
        with collect_warnings() as warnings:
            model = self._scorer().model
        save_model(model if with_examples else without_examples(model), folder)
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder.parent))
            if warnings:
                notices = "\n".join(spelled(message, self._spelling) for message in warnings)
                archive.writestr("notices.txt", notices.encode(errors="replace"))
