"""What a person takes away. Each is made as the commands would make it from their sheet."""

import zipfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from handful.core.errors import HandfulError
from handful.core.gathering import gather
from handful.core.labels import Label
from handful.core.model import Model
from handful.core.predictions import PredictOptions
from handful.core.preparation import Preparation
from handful.insight.counts import Counts, Evidence
from handful.storage.folder import save_model
from handful.tables.periods import column_groups
from handful.tables.predictions import Answered, answered_table
from handful.tables.table import Table
from handful.tables.writing import format_of, write_table
from handful.workflow.classify import filled_in
from handful.workflow.count import Refit, counts_from, evidence_of, refit_from_data
from handful.workflow.fit import plan_fit
from handful.workflow.options import FitOptions
from handful.workflow.session import Session
from handful.workflow.workbench.labelling import Labelling


class Results:
    """Of one moment of the labelling."""

    def __init__(self, labelling: Labelling, session: Session, options: FitOptions) -> None:
        if len(labelling.labels) < 2:
            raise HandfulError("There is nothing to choose between yet. Make at least two labels.")
        self.sheet, self._audit, self._embed = labelling.filled_in(), labelling.audit, session.embed
        self._labels = dict(labelling.labels)
        described: dict[Label, str] = {label: text for label, text in self._labels.items() if text}
        sheet, several = self.sheet, labelling.layout.multi_label
        data = gather(sheet.texts, sheet.labels, (), described, None, None, several, self._labels)
        self._data = data.with_origins(sheet.origins)
        self._options, self._encoder = options, session.encoder

    @cached_property
    def _fitted(self) -> tuple[Model, Refit]:
        plan = plan_fit(self._data, self._options)
        plan = replace(plan, start=self._encoder.checkpoint, encoder=self._encoder)
        return refit_from_data(plan, self._data, Preparation(self.sheet.text_columns), self._embed)

    @cached_property
    def _evidence(self) -> tuple[Evidence, list[Label], list[int]]:
        return evidence_of(
            *self._fitted,
            self.sheet.texts,
            self.sheet.joined_labels,
            self._audit,
            self._embed,
            self.sheet.repeats,
        )

    def counts(self, by: str | None, per: str | None, day_first: bool | None) -> Counts:
        groups = column_groups(self.sheet.table, by, per, day_first) if by else None
        return counts_from(*self._evidence, groups)

    def write_sheet(self, path: Path) -> None:
        model, options = self._fitted[0], PredictOptions()
        found = filled_in(self.sheet, model, options, self._embed)
        answered = Answered(self.sheet.label_columns[0], self.sheet, model.labels, found)
        write_table(answered_table([answered], options, format_of(path)), path, format_of(path))

    def write_labels(self, path: Path) -> None:
        table = Table.of("labels", ["label", "description"], self._labels.items())
        write_table(table, path, format_of(path))

    def write_model(self, path: Path) -> None:
        """As a ZIP file that holds the folder."""
        folder = path.with_suffix("")
        save_model(self._fitted[0], folder)
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder.parent))
