"""What a person takes away. Each is made as the commands would make it."""

import gc
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from handful.core.errors import HandfulError, Spelling, spelled
from handful.core.model import Model
from handful.core.notices import collect_warnings, warn
from handful.core.predictions import PredictOptions
from handful.insight.counting.scored import Scored
from handful.project.work import Work
from handful.storage.folder import save_model
from handful.storage.withholding import without_examples
from handful.tables.codebook import codebook_table
from handful.tables.predictions import answered_table
from handful.tables.table import Table
from handful.tables.writing import format_of, write_table
from handful.workflow.asking import labelled_table
from handful.workflow.classify import answered_questions, fill_in
from handful.workflow.codebooks import codebook_lines
from handful.workflow.fit import fit_model, plan_fit
from handful.workflow.options import FitOptions
from handful.workflow.scoring import Refit, refit_from_data, score_snapshot
from handful.workflow.session import Session
from handful.workflow.summary import Summary, columns_of
from handful.workflow.tasks import Task, note_output, task_of


class Results:
    """Of one moment of the labelling."""

    def __init__(
        self,
        work: Work,
        session: Callable[[], Session],
        options: Callable[[], FitOptions],
        warnings: Sequence[str],
        spelling: Spelling,
    ) -> None:
        self._work, (self._now,) = work, work.snapshots
        self._session, self._options, self._spelling = session, options, spelling
        _ = work.description  # now, while no other thread changes the project
        self.summary = Summary(columns_of(work), self._now.labels, self._score, warnings, spelling)

    @cached_property
    def _task(self) -> Task:
        if len(self._now.labels) < 2:
            raise HandfulError("There is nothing to choose between yet. Make at least two labels.")
        return task_of(self._work, self._now)

    @cached_property
    def _fitted(self) -> tuple[Model, Refit, list[str]]:
        """With the fit's warnings."""
        gc.collect()  # earlier results refer to themselves, and each holds the sheet's vectors
        with collect_warnings() as heard:
            task, session = self._task, self._session()
            own, encoder = task.options, session.encoder
            options = replace(self._options(), other=own.other, balance=own.balance)
            plan = replace(plan_fit(task.data, options), start=encoder.checkpoint, encoder=encoder)
            return *refit_from_data(plan, task.data, task.preparation, session.embed), heard

    def _fit(self) -> tuple[Model, Refit]:
        """Its warnings are said again to each who asks."""
        model, refit, warnings = self._fitted
        for message in warnings:
            warn(message)
        return model, refit

    def _score(self) -> tuple[Model, Scored]:
        model, refit = self._fit()
        return model, score_snapshot(self._now, model, refit, self._session().embed)

    def tune(self) -> Model:
        task = self._task
        options = replace(task.options, method="cat2vec", encoder=self._options().encoder)
        options = replace(options, changes={}, preset=FitOptions.preset, pretrained=None)
        return fit_model(task.data, options, task.preparation, self._session().embed)

    def write_sheet(self, path: Path, tuned: Model | None = None) -> None:
        """A person can always take their labels away: without predictions if no fit is possible,
        and in a new workbook if their own cannot be edited."""
        table = self._table(path, tuned)
        try:
            write_table(table, path, format_of(path))
        except HandfulError as error:
            warn(f"This is a new file, with only the sheet's values. {error.message}")
            write_table(replace(table, origin=None), path, format_of(path))
        note_output(self._work, path)

    def write_labels(self, path: Path) -> None:
        codes = [self._now.codebook.require(y.label) for y in codebook_lines(self._work, self._now)]
        write_table(codebook_table(codes), path, format_of(path))

    def write_model(self, path: Path, tuned: Model | None, with_examples: bool) -> None:
        """As a ZIP file that holds the folder, and any warnings beside it."""
        folder = path.with_suffix("")
        with collect_warnings() as heard:
            model = tuned or self._fit()[0]
        save_model(model if with_examples else without_examples(model), folder)
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder.parent))
            if heard:
                archive.writestr(
                    "notices.txt", "\n".join(spelled(m, self._spelling) for m in heard)
                )

    def _table(self, path: Path, tuned: Model | None) -> Table:
        try:
            model, options = tuned or self._fit()[0], PredictOptions()
            found = fill_in(self._now, model, options, self._session().embed)
            answered = answered_questions(self._work, [self._task], [(model, found)])
            return answered_table(answered, options, format_of(path))
        except HandfulError as error:
            warn(f"It has your labels, and no predictions. {error.message}")
            return labelled_table(self._work)
