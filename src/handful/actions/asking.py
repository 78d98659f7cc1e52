"""The commands `audit`, `suggest` and `agree`, which write sheets for a person to fill in."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from handful.actions.tasks import frozen_options, task_of
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, counted
from handful.core.model import Model
from handful.core.notices import note, suppress_notices
from handful.exchange.destination import Destination
from handful.exchange.examples import with_examples
from handful.exchange.exporting import dispute_notes, earlier_notes
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.learning.checkpoints import frozen_encoder
from handful.learning.fit import fit_model
from handful.learning.suggest import first_rows, next_rows
from handful.project import edits
from handful.tables.stamps import FOR_COLLEAGUE, SUGGESTED, TO_SETTLE

USUAL_AUDIT = 200


def open_question(path: Path, request: Request) -> Work:
    """Open one question. Its kind of answer is inferred from the cells, unless it is known."""
    return open_work(path, replace(request, guesses_several=True)).with_one_question()


def audit(work: Work, to: Destination, count: int | None, seed: int, keeps_answers: bool) -> Work:
    """Draw `count` more rows for the audit, and write the sheet to fill in.

    Without a `count`, rows are drawn only if some need a sample, or none wait. A project keeps
    the draw, unless the writing fails. A sheet keeps it in its own columns.
    """
    to.require_safe(work, is_part=bool(work.inbox))
    if keeps_answers:
        keep = partial(edits.keep_audit_answers, dataset=work.dataset)
        work = work.change("keeping the answers", keep)
    project = work.store if work.inbox else work.store.copy()
    with project.changing("drawing the audit"):
        dataset = replace(work, project=project).dataset
        if count is None and not keeps_answers and (dataset.unsampled or not dataset.waiting):
            count = USUAL_AUDIT
        if count is not None:
            edits.draw_audit(project, dataset, count, seed)
        work = replace(work, project=project)
        if export := work.audit_export():
            to.write(export)
    return work


def suggest(work: Work, to: Destination, model: Model | None, count: int, embed: Embed) -> None:
    """Write the rows most worth labelling, led by those whose label was split.

    Without a `model`, one is fitted on the work's own labels.
    """
    to.require_safe(work, is_part=True, taught=model.examples.all_texts() if model else ())
    if model is None:
        with suppress(HandfulError):  # Rows can be suggested even if some examples are missing.
            work = with_examples(work)
    dataset, options = work.dataset, frozen_options(work.options_for(work.dataset))
    rows = dataset.split_rows
    if len(rows) > count:
        note(
            f"{counted(len(rows), 'row')} had a label that was split. These are {count:,} of them."
        )
    rows = rows[:count]
    known = {*(row.text for row in dataset.labelled), *(dataset.texts[place] for place in rows)}
    if len(rows) < count and not (rows and known >= {*dataset.texts}):
        if model is None and len(dataset.labels) > 1:
            with suppress_notices():
                model = fit_model(dataset, options, task_of(work, dataset).preparation, embed)
        texts, wanted = dataset.texts, count - len(rows)
        if model:
            rows += next_rows(model, texts, wanted, options.seed, known, embed, dataset.contexts)
        else:
            encoder = frozen_encoder(options, texts, embed)
            rows += first_rows(encoder, texts, wanted, options.seed, known, embed)
    labels = {**dict.fromkeys(model.labels if model else (), ""), **dataset.labels}
    dataset = replace(dataset, labels=labels)
    to.write(work.blank_export(dataset, rows, earlier_notes(dataset, rows), parts=f".{SUGGESTED}"))


def sample_for_colleague(work: Work, to: Destination, count: int, seed: int = 0) -> None:
    """Write a random sample of the labelled rows, without their labels."""
    dataset = work.dataset
    rows = [at for at, y in enumerate(dataset.answers) if y and not dataset.says_nothing(at)]
    if not rows or count < 1:
        raise HandfulError("There is no labelled row to draw. Label some, and ask for 1 or more.")
    to.require_safe(work, is_part=True)
    drawn = sorted(np.random.default_rng(seed).permutation(rows)[:count].tolist())
    to.write(work.blank_export(dataset, drawn, {}, FOR_COLLEAGUE))


def disputes_to_settle(work: Work, to: Destination) -> None:
    to.require_safe(work, is_part=True)
    dataset = work.dataset
    to.write(work.blank_export(dataset, [*dataset.disputes], dispute_notes(dataset), TO_SETTLE))
