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

_AUDIT_ROWS = 80


def open_example(workspace: Workspace, folder: Path) -> Workbench:
    """Open the example as it was left, or make it in `folder` the first time."""
    path = folder / f"{TITLE}.csv"
    if project_path := project_of(path):
        if any(bench.project_path == project_path for bench in workspace.benches):
            return workspace.find(project_key(project_path))
        return workspace.open(project_path)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_table(example_table(), path, "csv")
    topics = [Entry(name, facts["description"]) for name, facts in example_topics().items()]
    bench = workspace.open(path, Request(kind=AnswerKind.TONES, labels=topics))
    labelled = example_table(len(bench.dataset.ids))
    cells = [row.cells[labelled.columns.index("label")] for row in labelled.rows]
    with bench.lock:
        # These steps bypass `bench.change`, so that the page's Undo does not take them back.
        work = bench.require_work()
        work = work.change(
            "the audit", lambda project: edits.draw_audit(project, bench.dataset, _AUDIT_ROWS)
        )
        answers = {
            work.dataset.ids[place]: read_details(Answer.of(cells[place].split("; ")), True)
            for place in work.dataset.waiting
        }
        work.change("its answers", lambda project: edits.set_labels(project, work.dataset, answers))
        bench.follow_files()
    return bench
