"""The workbench's loop without its page: accuracy after so many decisions, beside random rows."""

import numpy as np

from handful.bench.tasks import Rows
from handful.core.embedded import Embed, Encoder
from handful.core.gathering import gather
from handful.heads.settings import HeadSettings
from handful.workflow.session import Session
from handful.workflow.workbench.learning import Lesson, next_useful

DECISIONS = (25, 50, 100, 200)


def loop_accuracies(
    encoder: Encoder, rows: Rows, settings: HeadSettings, embed: Embed, at_random: bool
) -> list[float]:
    """Of the whole sheet, a person's labels included. It starts with no label at all, and each
    choice is one label behind, as the row on show is."""
    session = Session(encoder, rows.texts, settings, embed)
    session.read_rows(session.order)
    truth, found = np.array(rows.labels, object), []
    labelled: list[int] = []
    solution, queue = None, list[int]()
    while len(labelled) < min(DECISIONS[-1], len(session.order)):
        stale, queue = queue, session.order[len(labelled) :][:1].tolist()
        if not at_random:
            queue = next_useful(session, solution, Lesson(0, None, labelled, ()), 2)
        labelled.append(next(row for row in (*stale, *queue) if row not in labelled))
        known = rows.select(labelled)
        if len({*known.labels}) > 1 and (not at_random or len(labelled) in DECISIONS):
            examples = gather(known.texts, known.labels).examples
            if session.needs_calibrating(examples):
                session.calibrate(examples)
            solution = session.solve(examples)
        if len(labelled) in DECISIONS:
            right = truth == known.labels[0]
            if solution:
                right = (
                    np.array(solution.model.labels, object)[solution.probabilities.argmax(axis=1)]
                    == truth
                )
            right[labelled] = True
            found.append(float(right.mean()))
    return found
