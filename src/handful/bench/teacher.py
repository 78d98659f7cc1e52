"""The accuracy of learning from a teacher's recorded answers, with no example."""

from dataclasses import dataclass

import numpy as np

from handful.actions.teaching import with_teacher
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet, label_names
from handful.core.answers import Answer, agree
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.predictions import PredictOptions
from handful.core.preparation import Preparation
from handful.learning.fit import fit_model
from handful.learning.options import FitOptions
from handful.learning.predict import predictions
from handful.teacher.options import TeacherOptions
from handful.teacher.wording import LabelWording


@dataclass(frozen=True)
class TeacherTrial:
    """A trial on a sheet whose `groups` are the teacher's answers.

    An answer that names no label counts as a call too.
    """

    shares: tuple[float, ...]  # The shares of the rows to ask the teacher about.

    def __call__(self, sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
        names = label_names(sheet.answers)
        count = len(sheet.texts)
        data = Dataset.of(sheet.texts, kind=sheet.kind, labels=dict.fromkeys(names, ""))
        cells = dict(zip(sheet.texts, sheet.groups, strict=True))

        def share_right(answers: list[Answer | None]) -> float:
            return 100 * float(np.mean([*map(agree, answers, sheet.answers)]))

        def learned_from(dataset: Dataset) -> float:
            model = fit_model(dataset, fitting, None, embed)
            predicted = predictions(model, sheet.texts, count, PredictOptions(), embed)
            return share_right([sheet.kind.read(p.label) for p in predicted])

        wording = LabelWording(data.training.examples)
        alone = share_right([wording.read(cell) for cell in sheet.groups])
        figures = {"Teacher alone": alone, "No call": learned_from(data)}
        for share in self.shares:
            teacher = TeacherOptions(column="recorded", budget=max(1, int(share * count)))
            taught = with_teacher(data, teacher, cells, fitting, Preparation(), embed)
            figures[f"{share:.0%}"] = learned_from(taught)
        return figures
