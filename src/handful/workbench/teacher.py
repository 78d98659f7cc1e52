"""Asking a teacher about the open question, when the person says so."""

from collections.abc import Callable
from dataclasses import replace

from handful.actions.teaching import TITLE, consultation_for, name_labels_from
from handful.core.errors import HandfulError
from handful.project.project import Project
from handful.teacher.options import TeacherOptions
from handful.workbench.asking import Asking
from handful.workbench.workbench import Workbench


def ask_teacher(bench: Workbench, teacher: TeacherOptions) -> None:
    """Start asking the teacher in the background, unless that is already going on."""
    with bench.lock:
        if bench.asking and bench.asking.is_running:
            return
        if not teacher:
            raise HandfulError("Name the model and its address, or choose a column.")
        session = bench.require_session()
        if teacher.column:
            bench.change(
                lambda project, dataset: name_labels_from(project, dataset, teacher.column),
                "the labels",
            )
        assert bench.learning
        work, task = bench.require_work(), bench.learning.fit_input.fit.task()

        def save(edit: Callable[[Project], None]) -> None:
            with bench.lock:
                # The workbench may have been closed, or have opened another project, meanwhile.
                if bench.work and bench.work.project.path == work.project.path:
                    bench.change(lambda project, _: edit(project), TITLE)

        consultation = consultation_for(work, task, teacher, session.embed, save)
        consultation = replace(consultation, encoder=session.encoder)
        bench.teacher = teacher
        bench.asking = Asking(lambda: consultation.run(task.dataset), lambda: bench.on_change())
        bench.on_change()
