"""What a person takes away. Each is made as the commands would make it."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from handful.core.errors import HandfulError, Spelling, spelled
from handful.core.model import Model
from handful.core.notices import collect_warnings, warn
from handful.core.predictions import Prediction, PredictOptions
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
from handful.workflow.fit import fit_model
from handful.workflow.options import FitOptions
from handful.workflow.summary import Summary, columns_of
from handful.workflow.tasks import note_output
from handful.workflow.workbench.fitting import Fit


class Results:
    """The summary and the files of one moment of the labelling."""

    def __init__(self, work: Work, fit: Fit, warnings: Sequence[str], spelling: Spelling) -> None:
        self._work, (self._now,) = work, work.snapshots
        self._fit, self._spelling = fit, spelling
        _ = work.description  # now, while no other thread changes the project
        score = partial(fit.score, self._now)
        self.summary = Summary(columns_of(work), self._now.labels, score, warnings, spelling)

    def tune(self) -> Model:
        task = self._fit.task()
        options = replace(task.options, method="cat2vec", encoder=self._fit.options().encoder)
        options = replace(options, changes={}, preset=FitOptions.preset, pretrained=None)
        return fit_model(task.data, options, task.preparation, self._fit.session().embed)

    def write_sheet(self, path: Path, tuned: Model | None = None) -> None:
        """Write the rows with their labels: without predictions if no fit is possible, and in a new
        workbook if the person's own cannot be edited."""
        table, found = self._table(path, tuned)
        try:
            write_table(table, path, format_of(path))
        except HandfulError as error:
            warn(f"This is a new file, with only the sheet's values. {error.message}")
            write_table(replace(table, origin=None), path, format_of(path))
        note_output(self._work, path, predictions=found)

    def write_labels(self, path: Path) -> None:
        codes = [self._now.codebook.require(y.label) for y in codebook_lines(self._work, self._now)]
        write_table(codebook_table(codes), path, format_of(path))

    def write_model(self, path: Path, tuned: Model | None, with_examples: bool) -> None:
        """Write a ZIP file that holds the model's folder, and any warnings beside it."""
        folder = path.with_suffix("")
        with collect_warnings() as heard:
            model = tuned or self._fit.model()
        save_model(model if with_examples else without_examples(model), folder)
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder.parent))
            if heard:
                notices = "\n".join(spelled(message, self._spelling) for message in heard)
                archive.writestr("notices.txt", notices.encode(errors="replace"))

    def _table(self, path: Path, tuned: Model | None) -> tuple[Table, list[Prediction]]:
        try:
            model, options = tuned or self._fit.model(), PredictOptions()
            found = fill_in(self._now, model, options, self._fit.session().embed)
            answered = answered_questions(self._work, [self._fit.task()], [(model, found)])
            return answered_table(answered, options, format_of(path)), found
        except HandfulError as error:
            warn(f"It has your labels, and no predictions. {error.message}")
            return labelled_table(self._work), []
