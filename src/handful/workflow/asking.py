"""Sheets for a person to fill in: an audit, the rows to settle, and a sample for a colleague."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from handful.core.audit import Audit, extend_audit
from handful.core.errors import HandfulError, listed, quoted
from handful.core.non_answers import says_nothing
from handful.core.notices import warn
from handful.project.audits import last_stratum
from handful.project.edits import draw_audit, keep_audit_answers
from handful.project.exporting import dispute_notes, earlier_notes
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.tables.audit_columns import AUDIT, SAMPLE
from handful.tables.predictions import choices_of
from handful.tables.project_columns import FOR_COLLEAGUE, TO_SETTLE
from handful.tables.table import Table
from handful.workflow.tasks import with_setup

USUAL_AUDIT = 200


def require_audit_of(texts: Sequence[str], audit: object, name: str) -> Audit:
    """Check the Python argument called `name`. None is an audit that has not begun."""
    audit = Audit() if audit is None else audit
    if not isinstance(audit, Audit) or max([*audit.sample, *audit.before, -1]) >= len(texts):
        raise HandfulError(
            f"{name} is not an audit of these texts. Pass what `handful.audit` gave for them."
        )
    return audit


def write_audit(
    work: Work, count: int | None, seed: int, keeps_answers: bool, write: Callable[[Table], None]
) -> Snapshot:
    """Draw `count` more rows for the audit, and write the sheet to fill in.

    Without a `count`, rows are drawn only if some need a sample, or none wait. A project keeps
    the draw, unless the writing fails. A sheet keeps it in its own columns.
    """
    (question,) = work.views
    draws = work.is_whole and (count or not keeps_answers)
    with work.project.changing("drawing the audit" if draws else "keeping the answers"):
        if keeps_answers:
            keep_audit_answers(work.project, question)
        (now,) = replace(work).snapshots
        if keeps_answers and not work.project.path:
            now = replace(now, audit=replace(now.audit, again=()))
        if count is None and not keeps_answers and (now.unsampled or not now.waiting):
            count = USUAL_AUDIT
        if work.is_whole:
            if count:
                draw_audit(work.project, now, count, seed)
            (now,) = replace(work).snapshots
            marks = {AUDIT: dict.fromkeys({*now.waiting} & {*now.audit.sample}, SAMPLE)}
            if now.waiting:
                write(work.blank_table(now, now.waiting, marks | earlier_notes(now, now.waiting)))
            return now
        if count:
            last = last_stratum(work.project, question)
            now = replace(
                now, audit=extend_audit(now.audit, now.texts, now.answers, count, seed, (), last)
            )
        if shown := [quoted(now.view.sheet.table.columns[at]) for at in sorted(now.teacher_places)]:
            warn(
                f"The column {listed(shown)} shows the teacher's answers. Hide it before anyone "
                "labels the sample, or audit a project, whose sheet leaves it out."
            )
        write(labelled_table(work, now))
        return now


def labelled_table(work: Work, now: Snapshot | None = None) -> Table:
    """Every row with the labels that people gave, and no new prediction."""
    snapshots = [now] if now else work.snapshots
    sheets = work.sheets(snapshots)
    choices = {
        place: labels
        for sheet, own in zip(sheets, snapshots, strict=True)
        for place, labels in choices_of(sheet, sorted(own.labels, key=str)).items()
        if len(sheet.label_places) < 2
    }
    return with_setup(replace(sheets[-1].table, choices=choices), work)


def table_to_settle(work: Work) -> Table:
    (now,) = work.snapshots
    return work.blank_table(now, [*now.disputes], dispute_notes(now), TO_SETTLE)


def table_for_colleague(work: Work, count: int, seed: int) -> Table:
    """Labelled rows at random, without their labels."""
    (now,) = work.snapshots
    rows = [
        at for at, y in enumerate(now.answers) if y is not None and not says_nothing(now.texts[at])
    ]
    if not rows or count < 1:
        raise HandfulError("There is no labelled row to draw. Label some, and ask for 1 or more.")
    drawn = np.random.default_rng(seed).permutation(rows)[:count]
    return work.blank_table(now, sorted(drawn.tolist()), {}, FOR_COLLEAGUE)
