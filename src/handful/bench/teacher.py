"""Learning from a teacher's recorded answers, from the labels' names alone."""

from dataclasses import dataclass

import numpy as np

from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet
from handful.core.embedded import Embed
from handful.core.examples import TrainingData
from handful.core.gathering import gather
from handful.core.labels import Answer, each_label
from handful.core.predictions import PredictOptions
from handful.insight.teacher_checks import agree
from handful.teacher.options import TeacherOptions
from handful.teacher.wording import LabelWording
from handful.workflow.fit import fit_model
from handful.workflow.options import FitOptions
from handful.workflow.predict import predictions
from handful.workflow.teaching import with_teacher


@dataclass(frozen=True)
class TeacherTrial:
    """A sheet's `groups` are the teacher's answers. One that names no label costs a call too."""

    shares: tuple[float, ...]  # of the rows, to ask about

    def __call__(self, sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
        names = sorted({str(label) for answer in sheet.answers for label in each_label(answer)})
        several, count = isinstance(sheet.answers[0], tuple), len(sheet.texts)
        data = gather(sheet.texts, [None] * count, multi_label=several, named=names)
        cells = dict(zip(sheet.texts, sheet.groups, strict=True))

        def share_right(answers: list[Answer]) -> float:
            return 100 * float(np.mean([*map(agree, answers, sheet.answers)]))

        def learned_from(own: TrainingData) -> float:
            model = fit_model(own, fitting, None, embed)
            found = predictions(model, sheet.texts, count, PredictOptions(), embed)
            return share_right([tuple(y) if isinstance(y := p.label, list) else y for p in found])

        figures = {
            "Teacher alone": share_right([*map(LabelWording(data.examples).read, sheet.groups)]),
            "No call": learned_from(data),
        }
        for share in self.shares:
            teacher = TeacherOptions(column="recorded", budget=max(1, int(share * count)))
            figures[f"{share:.0%}"] = learned_from(
                with_teacher(data, teacher, cells, fitting, None, embed)
            )
        return figures
