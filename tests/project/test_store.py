"""No acknowledged label is lost to a kill, a full disk or a second process, and damage is named."""

import datetime
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest
from platformdirs import user_state_path
from tiny import plain

from handful import HandfulError, Project
from handful.exchange.opening import load_project, open_work
from handful.exchange.request import Request
from handful.storage.project_store import Transaction
from handful.teacher.kept import KeptAnswers

RELEASED = Path(__file__).parents[1] / "storage" / "models"
ADDING = """
import sys, handful
for number in range(int(sys.argv[3])):
    name = f"{sys.argv[2]}{number}"
    handful.Project(sys.argv[1]).add([{"id": name, "text": name * 500, "label": "a"}])
    print(name, flush=True)
"""


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "p.handful")
    made.add([{"id": at, "text": f"row {at} " * 40, "label": "ab"[at % 2]} for at in range(300)])
    return made


def without_checks(rows):
    """Release 0.2.0 wrote only the start of each stamp."""
    return [row | {"handful_row": row["handful_row"].partition(".")[0]} for row in rows]


def plain_hints(dataset):
    return {text: hint.labels[0] for text, hint in dataset.hints.items()}


def adding(path, name, count):
    command = [sys.executable, "-c", ADDING, path, name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_kill_and_a_second_process_lose_nothing(tmp_path):
    path, acknowledged = tmp_path / "p.handful", set()
    with adding(path, "steady", 25) as steady:
        for turn in range(4):
            with adding(path, f"killed{turn}-", 10_000) as process:
                acknowledged.add(process.stdout.readline().strip())
                time.sleep(0.013 * turn)
                process.kill()
                acknowledged.update(process.stdout.read().split())
        acknowledged.update(steady.stdout.read().split())
    assert len(acknowledged) >= 29
    assert acknowledged <= {row["id"] for row in Project(path).export() if row["label"]}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a file's size")
def test_a_full_disk_is_said_and_changes_nothing(project, python):
    before = project.export()
    size = project.path.stat().st_size
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    ended = python("-c", f"{limit}\n{ADDING}", project.path, "long" * 20, 5)
    assert ("disk has room" in ended.err, ended.out) == (True, "")
    assert project.export() == before


def test_cells_keep_their_types(tmp_path):
    row = {
        "text": "half \ud83d",
        "day": datetime.date(2026, 3, 1),
        "sum": Decimal("1.10"),
        "x": {"a": [1]},
    }
    (project := Project(tmp_path / "p.handful")).add([row])
    assert project.export()[0].items() >= row.items()


@pytest.mark.parametrize("harm", ["zeroed", "cut"])
def test_damage_is_named_and_the_rest_is_kept(harm, project):
    content = bytearray(project.path.read_bytes())
    at = content.index(b"row 150 ") // 4096 * 4096
    if harm == "zeroed":
        content[at : at + 4096] = bytes(4096)
    else:
        del content[at:]
    project.path.write_bytes(content)
    with pytest.raises(HandfulError, match=r"p\.handful is damaged.*p-recovered\.handful"):
        project.export()
    assert project.path.read_bytes() == content
    rows = Project(project.path.with_stem("p-recovered")).export()
    assert (280 if harm == "zeroed" else 130) < len(rows) < 300
    assert harm == "cut" or all(row["label"] == "ab"[row["id"] % 2] for row in rows)


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "is empty"), (b"text\n" * 99, "not a Handful")]
)
def test_a_file_that_is_no_project_is_left_alone(content, message, project):
    project.path.write_bytes(content)
    with pytest.raises(HandfulError, match=message):
        project.add([{"text": "new"}])
    assert project.path.read_bytes() == content


def test_a_newer_format_is_refused(project):
    with closing(sqlite3.connect(project.path)) as database:
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(HandfulError, match="Upgrade Handful"):
        project.export()


def test_an_interrupted_migration_leaves_the_old_file(tmp_path, monkeypatch):
    path = shutil.copytree(RELEASED / "v1-workbench", tmp_path / "work") / "sheet.csv.handful"
    before, write = path.read_bytes(), Transaction.write

    def interrupted(file, records):
        write(file, records)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "write", interrupted)
        load_project(path)
    assert path.read_bytes() == before
    assert [row["label"] for row in Project(path).export()][:3] == ["fruit", None, "metal"]


def test_a_saved_project_opens_whole(tmp_path):
    folder = shutil.copytree(RELEASED / "v2-project", tmp_path / "work")
    saved, path = json.loads((folder / "state.json").read_text()), folder / "work.handful"
    project = Project(path, "label")
    assert without_checks(Project(path).export()) == saved["rows"]
    assert [*map(vars, project.codebook())] == saved["codebook"]
    assert project.agree().same == saved["same"]
    assert len(load_project(path).draws[1]) == 2


def test_a_journal_that_a_kill_left_does_not_harm_the_next_project(project):
    journal = Path(f"{project.path}-journal")
    with closing(sqlite3.connect(project.path)) as database:
        database.execute("PRAGMA cache_size = 1")
        database.execute("UPDATE rows SET cells = cells || cells")
        left = journal.read_bytes()
    project.path.unlink()
    journal.write_bytes(left)
    project.add([{"text": "afresh"}])
    assert [row["text"] for row in project.export()] == ["afresh"]


@pytest.mark.parametrize("is_restored", [True, False])
def test_a_kill_in_a_commit_harms_neither_the_project_nor_a_backup_put_in_its_place(
    is_restored, project, python
):
    backup = project.path.read_bytes()
    project.add([{"id": at, "text": f"later {at} " * 40} for at in range(300, 600)])
    killing = (
        "import os, sqlite3, sys; database = sqlite3.connect(sys.argv[1]); "
        "database.execute('PRAGMA cache_size = 1'); "
        "database.execute('UPDATE rows SET cells = cells || cells'); os._exit(1)"
    )
    python("-c", killing, project.path)
    assert Path(f"{project.path}-journal").exists()
    if is_restored:
        project.path.write_bytes(backup)
    assert [row["id"] for row in project.export()] == [*range(300 if is_restored else 600)]


@pytest.mark.parametrize("byte", [b"\xff", b'"'])
def test_one_changed_byte_costs_one_row(byte, project):
    project.path.write_bytes(project.path.read_bytes().replace(b"row 150 ", b"row 150" + byte, 1))
    with pytest.raises(HandfulError, match=r"p-recovered\.handful"):
        project.export()
    rows = Project(project.path.with_stem("p-recovered")).export()
    assert [row["id"] for row in rows] == [*range(150), *range(151, 300)]


def test_a_copy_from_earlier_damage_is_neither_offered_nor_replaced(project):
    earlier = project.path.with_stem("p-recovered")
    earlier.write_text("from last year")
    os.utime(earlier, (0, 0))
    project.path.write_bytes(project.path.read_bytes().replace(b"row 150 ", b"row 150\xff", 1))
    for _ in range(2):
        with pytest.raises(HandfulError, match=r"p-recovered-2\.handful"):
            project.export()
    assert earlier.read_text() == "from last year"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_private_sheets_new_column_makes_the_project_private(tmp_path):
    project, sheet = Project(tmp_path / "p.handful"), tmp_path / "a.csv"
    project.add([{"id": 1, "text": "late"}], id_column="id")
    project.path.chmod(0o644)
    sheet.write_text("id,text,salary\n1,late,100\n")
    sheet.chmod(0o600)
    project.add(sheet)
    assert project.path.stat().st_mode & 0o777 == 0o600


def test_a_saved_project_keeps_its_hints_questions_and_random_rows(tmp_path):
    folder = shutil.copytree(RELEASED / "v2-project-teacher", tmp_path / "work")
    saved, path = json.loads((folder / "state.json").read_text()), folder / "work.handful"
    assert without_checks(Project(path).export()) == saved["rows"]
    topic, tone = open_work(path, Request()).datasets
    assert (plain_hints(topic), topic.question.options) == (saved["hints"], {"clean": "email"})
    assert {hint.author for hint in load_project(path).hints[1].values()} == {"tiny-teacher"}
    assert {part: [*getattr(topic.audit, part)] for part in saved["audit"]} == saved["audit"]
    assert (plain(tone.answers[:2], True), tone.hints, tone.skipped) == (
        [("calm", "polite"), ()],
        {},
        {2},
    )
    assert [*topic.labels] == ["fruit", "metal", "ship"]  # A rename was undone and redone.

    # The audit's sheet was filled in before that rename.
    assert Project(path, "label").add(folder / "audit.csv").labels == 3
    topic, _ = open_work(path, Request()).datasets
    assert (topic.waiting, plain(topic.answers[at] for at in saved["waiting"])) == (
        [],
        saved["answers"],
    )


def test_a_saved_workbook_keeps_its_codebook_options_hints_and_audit():
    folder = RELEASED / "v2-workbook"
    saved = json.loads((folder / "state.json").read_text())
    (dataset,) = open_work(folder / "sheet.xlsx", Request()).datasets
    assert dataset.labels == {
        "fruit": "pear and plum",
        "metal": "zinc and tin",
        "boat": "oar and keel",
    }
    assert (dataset.question.options, plain_hints(dataset)) == ({"clean": "email"}, saved["hints"])
    assert (dataset.waiting, {*dataset.audit.strata}) == (saved["waiting"], {1})


def test_a_teachers_saved_answers_are_not_asked_for_again():
    shutil.copytree(RELEASED / "v1-teacher-answers", user_state_path("handful") / "teacher")
    kept = KeptAnswers("tiny-teacher", "a task")
    assert (kept.get("pear plum"), kept.get("zinc oar")) == (["fruit"], ["metal", "boat"])
    assert ("refused" in kept, kept.get("refused"), "taken back" in kept) == (True, None, False)
