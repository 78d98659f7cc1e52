"""The example project, which is ready to show findings as soon as it opens."""

from pathlib import Path

from handful.actions.example import TITLE, example_table, example_topics
from handful.core.answers import Answer, AnswerKind
from handful.core.codebook import Entry
from handful.core.tones import read_details
from handful.exchange.locating import project_of
from handful.exchange.request import Request
from handful.project import edits
from handful.tables.writing import write_table
from handful.workbench.recent import project_key
from handful.workbench.workbench import Workbench
from handful.workbench.workspace import Workspace

_AUDITED = 80


def open_example(workspace: Workspace, folder: Path) -> Workbench:
    """Make it in this folder the first time. Later, it opens as it was left."""
    path = folder / f"{TITLE}.csv"
    if project := project_of(path):
        if any(bench.project_path == project for bench in workspace.benches):
            return workspace.find(project_key(project))
        return workspace.open(project)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_table(example_table(), path, "csv")
    topics = [Entry(name, facts["description"]) for name, facts in example_topics().items()]
    bench = workspace.open(path, Request(kind=AnswerKind.TONES, labels=topics))
    labelled = example_table(len(bench.dataset.ids))
    cells = [row.cells[labelled.columns.index("label")] for row in labelled.rows]
    with bench.lock:
        # Nobody made these two steps on the page, so its Undo does not take them back.
        work = bench.require_work()
        work = work.change("the audit", lambda own: edits.draw_audit(own, bench.dataset, _AUDITED))
        answers = {
            work.dataset.ids[at]: read_details(Answer.of(cells[at].split("; ")), True)
            for at in work.dataset.waiting
        }
        work.change("its answers", lambda own: edits.set_labels(own, work.dataset, answers))
        bench.follow_files()
    return bench
