"""The files that earlier releases stored open with nothing lost."""

import json
import shutil
from pathlib import Path

import pytest
from platformdirs import user_state_path
from tiny import plain, read_csv, write_csv

from handful import Project
from handful.exchange.opening import load_project, open_work
from handful.exchange.request import Request
from handful.tables.reader import Reader
from handful.tables.table import Hints

RELEASED = Path(__file__).parents[1] / "storage" / "models"


@pytest.fixture
def restore(tmp_path, monkeypatch):
    """Copies a user's files, and their state folder, to a new place."""
    monkeypatch.chdir(tmp_path)

    def restored(name):
        shutil.copytree(RELEASED / name, tmp_path, dirs_exist_ok=True)
        if (tmp_path / "state").exists():
            shutil.copytree(tmp_path / "state" / "handful", user_state_path("handful"))

    return restored


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_sheet_keeps_its_codebook_options_and_examples(name, restore, handful):
    restore("v2-sheet-notes")
    ended = handful("count", name, "--json")
    counts = {line["label"]: line["estimate"] for line in json.loads(ended.out)["counts"]}
    assert counts == json.loads(Path("counts.json").read_text())
    assert "--clean email" in ended.err
    assert open_work(Path(name), Request()).dataset.labels["tool"] == "saws and drills"


def test_a_workbooks_hidden_setup_serves_another_user(restore, handful):
    restore("v2-sheet-notes")
    shutil.rmtree(user_state_path("handful"))
    assert "12 examples" in handful("count", "out.xlsx").err
    ended = handful("count", "out.xlsx", "--add", "jan.csv", "--json")
    counts = {line["label"]: line["estimate"] for line in json.loads(ended.out)["counts"]}
    assert counts == json.loads(Path("counts.json").read_text())


def test_a_prediction_that_was_typed_over_before_the_upgrade_is_noticed(restore, handful):
    restore("v2-sheet-notes")
    rows = read_csv(Path("out.csv"))
    rows[1]["prediction"] = "tool"
    write_csv(Path("out.csv"), [[*rows[0]], *(row.values() for row in rows)])
    assert "changed in 1 row" in handful("classify", "out.csv", "-o", "out.csv").err
    assert handful("classify", "out.csv", "-o", "out.csv", "--keep-corrections").status == 0
    assert read_csv(Path("out.csv"))[1]["label"] == "tool"


def test_a_project_keeps_its_batches_audit_and_how_rows_were_chosen(restore, handful):
    restore("v2-project-examples")
    project = Project("out.csv.handful")
    rows = [[row[n] for n in ("text", "label", "batch", "audit")] for row in project.export()]
    assert rows == json.loads(Path("state.json").read_text())["rows"]
    assert project.add("export.csv").labels == 0
    roles = {batch.name: batch.role for batch in load_project(project.path).batches.values()}
    assert roles == {"jan": "examples", "out": "sheet", "mar": "added"}
    assert load_project(project.path).has_taken_in("mar.csv")
    selections = [*open_work(project.path, Request()).dataset.selections.values()]
    assert (selections.count("bulk"), selections.count("random")) == (3, 3)


@pytest.mark.parametrize(("tab", "labels"), [("One", ["metal", "fruit"]), ("Two", ["boat"])])
def test_each_tab_keeps_its_own_question(tab, labels, restore, tmp_path):
    restore("v2-project-tabs")
    work = open_work(tmp_path / "book.xlsx", Request(Reader(hints=Hints(tab))))
    assert [*filter(None, plain(work.dataset.answers))] == labels
    assert Project(tmp_path / "book.xlsx.handful").contents().questions == {
        "label": 2,
        "label 2": 1,
    }


def test_a_project_of_format_3_opens_whole(restore):
    restore("v3-project")
    project, saved = Project("p.handful"), json.loads(Path("state.json").read_text())
    rows = [[row[n] for n in ("text", "topic", "batch", "audit")] for row in project.export()]
    selections = open_work(project.path, Request()).dataset.selections
    assert (rows, [*map(selections.get, range(18))]) == (saved["rows"], saved["selections"])
    assert [*load_project(project.path).shown[1]] == saved["shown"]
    assert [project.add(name).labels for name in ("out.csv", "out.xlsx")] == [0, 0]
    assert project.add([{"text": "keel and hull"}], name="feb").new == 1
    assert [*load_project(project.path).shown[1]] == saved["shown"]


def test_a_project_of_format_3_keeps_its_tones_roles_and_colleagues(restore):
    restore("v3-project-tones")
    project, saved = Project("p.handful"), json.loads(Path("state.json").read_text())
    for row, saved_row in zip(project.export(), saved["rows"], strict=True):
        assert row | {"handful_row": ""} == saved_row | {"handful_row": ""}
    assert [line.label for line in project.codebook()] == saved["codebook"]
    assert [row["id"] for row in project.disputes()] == saved["disputes"]
    outline = load_project(project.path).outline
    assert (outline.roles, outline.day_first) == ({"stars": "score", "day": "date"}, True)


def test_saved_stamps_find_their_setup_and_how_rows_were_chosen(restore, handful):
    restore("v3-project")
    saved = json.loads(Path("state.json").read_text())
    dataset = open_work(Path("out.xlsx"), Request()).dataset
    assert (dataset.question.name, dataset.labels["tool"]) == ("topic", "saws and drills")
    assert [*map(dataset.selections.get, range(18))] == saved["selections"]
    assert dataset.question.options == {"clean": "email"}
    assert "--clean, --labels or --descriptions" in handful("count", "out.csv").err


def test_an_old_output_whose_notes_are_gone_is_not_replaced(restore, handful):
    restore("v2-sheet-notes")
    shutil.rmtree(user_state_path("handful"))
    refused = handful("classify", "jan.csv", "-o", "out.csv")
    assert (refused.status, "cannot be checked for typed labels" in refused.err) == (2, True)
