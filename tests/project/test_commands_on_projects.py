"""Commands on a project that grows each month, with colleagues, a codebook and audits."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from tiny import read_csv, tiny_rows, write_csv

from handful import HandfulError, Project
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.tables.writing import write_table

RELEASED = Path(__file__).parents[1] / "storage" / "models"
LONG = [f"The parcel with the number {at} has still not come" for at in range(40)]
TRUTH = {}


def month(number, size=90, labelled=0):
    """Write a month's export with its first rows labelled, and add its right labels to `TRUTH`."""
    texts, labels = tiny_rows(size // 3, seed=number)
    order = np.random.default_rng(number).permutation(size)
    rows = [[f"{number}-{at}", texts[row], labels[row]] for at, row in enumerate(order)]
    TRUTH.update({row[0]: row[2] for row in rows})
    typed = ([*row[:2], row[2] if at < labelled else ""] for at, row in enumerate(rows))
    write_csv(path := Path(f"month{number}.csv"), [["id", "text", "label"], *typed])
    return path


def fill(path, label_of=lambda row: TRUTH[row["id"]]):
    """Type labels in a sheet, and return its rows. A row that is given none keeps its own."""
    rows = [row | {"label": label_of(row) or row["label"]} for row in read_csv(Path(path))]
    write_csv(Path(path), [rows[0], *(row.values() for row in rows)])
    return rows


@pytest.fixture
def project(run, tiny_encoder):
    run("add", "p.handful", month(1, labelled=15), "--id-column", "id")
    run("classify", "p.handful", "--encoder", tiny_encoder, "-o", "out.csv")
    return Project("p.handful")


def counts(run, *arguments):
    return json.loads(run("count", *arguments, "--json").out)


def audit(run, size):
    run("audit", "p.handful", "-n", size, "-o", "audit.csv")
    rows = fill("audit.csv")
    run("add", "p.handful", "audit.csv")
    return rows


def test_old_rows_teach_and_only_typed_labels_come_back(project, run):
    assert "90 new rows" in run("add", "p.handful", month(2), month(1, labelled=15)).err
    assert "As before: --encoder" in run("classify", "p.handful", "-o", "out.csv").err
    rows = fill("out.csv", lambda row: "ship" if row["id"] in ("1-0", "2-0") else "")
    assert [row["id"] for row in rows] == [f"{m}-{at}" for m in (1, 2) for at in range(90)]
    assert np.mean([row["prediction"] == TRUTH[row["id"]] for row in rows[90:]]) > 0.8
    assert (
        "0 new rows (180 were there already), and 2 new labels"
        in run("add", "p.handful", "out.csv").err
    )
    run("add", "p.handful", "month1.csv")
    labels = [row["label"] for row in project.export()]
    assert (labels[0], labels[90], labels.count(None)) == ("ship", "ship", 164)
    run("classify", "p.handful", "-o", "out.csv")  # the project has all that was typed there


def test_every_command_takes_a_project(project, run):
    audit(run, 60)
    run("fit", "p.handful", "-o", "m")
    assert json.loads(run("evaluate", "m", "p.handful", "--json").out)["rows"] == 75
    assert run("predict", "m", "p.handful").out.count("\n") == 91
    run("update", "m", "--add", "p.handful", "--unlabelled", "p.handful")
    run("report", "m", "p.handful")
    run("discover", "p.handful")
    assert len(run("classify", "p.handful", month(2)).out.splitlines()) == 91
    assert {*project.fit().predict(["zinc tin", "oar keel"])} == {"metal", "boat"}


@pytest.mark.parametrize(
    ("first", "second", "new"),
    [
        (LONG[:20], LONG[15:], 20),
        (LONG[:20], LONG[:20][::-1], 0),
        (["n/a", *LONG[:20]], [*LONG[20:], "n/a"], 21),
        ([*LONG[:20], "n/a", "n/a"], [*LONG[15:20], "n/a", "n/a", *LONG[20:], "n/a"], 21),
        (["n/a", "n/a"], ["n/a", "n/a"], 0),
        (["Caf\u00e9 ferm\u00e9"], ["Cafe\u0301 ferme\u0301"], 0),
    ],
)
def test_without_ids_an_overlap_is_told_from_a_short_twin(first, second, new, tmp_path):
    project = Project(tmp_path / "p.handful")
    project.add([{"text": text} for text in first])
    assert project.add([{"text": text} for text in second]).new == new


def test_a_row_is_known_after_a_spreadsheet_and_a_change_of_status(tmp_path):
    project = Project(tmp_path / "p.handful")
    frame = pd.DataFrame(
        {"Ticket ID": ["007", "8"], "text": "Slow", "day": "2026-03-14", "status": "open"}
    )
    project.add(frame)
    frame = frame.assign(
        **{"Ticket ID": [7.0, 9.0]}, day=pd.Timestamp("2026-03-14"), status="closed"
    )
    assert project.add(frame).new == 1
    assert [row["status"] for row in project.export()] == ["closed", "open", "closed"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["id", "text"], ["a", "one"], ["a", "two"]], "rows 2 and 3 have the same id"),
        ([["id", "text"], ["1-0", LONG[0]], ["1-1", LONG[1]]], "starts its ids anew"),
        ([["id", "Comment"], ["a", LONG[0]]], "does not fit"),
        ([["text", "label"], [LONG[0], ""]], 'no column "id"'),
        (
            [["id", "text", "label"], *([at, t, "xy"[at % 2]] for at, t in enumerate(LONG))],
            "none of its labels",
        ),
    ],
)
def test_a_sheet_that_does_not_fit_changes_nothing(rows, message, project, handful):
    before = project.path.read_bytes()
    write_csv(Path("bad.csv"), rows)
    ended = handful("add", "p.handful", month(2), "bad.csv")
    assert (ended.status, message in ended.err, project.path.read_bytes()) == (2, True, before)


def test_colleagues_are_compared_and_the_settled_label_teaches(project, run):
    run("agree", "p.handful", "--sample", 10, "-o", "anna.csv")
    odd = [row["id"] for row in read_csv(Path("anna.csv"))[:2]]
    fill("anna.csv", lambda row: "ship" if row["id"] in odd else TRUTH[row["id"]])
    run("add", "p.handful", "anna.csv", "--as", "anna")
    result = json.loads(run("agree", "p.handful", "--json", "-o", "settle.csv").out)
    assert (result["rows"], result["same"], len(result["disputes"])) == (10, 0.8, 2)
    assert "ship" not in {row["label"] for row in project.export()}
    rows = fill("settle.csv", lambda row: "ship" if row["id"] == odd[0] else TRUTH[row["id"]])
    assert rows[0]["disputed_labels"] == f"you: {TRUTH[odd[0]]} | anna: ship"
    run("add", "p.handful", "settle.csv")
    run("add", "p.handful", "anna.csv", "--as", "anna")
    assert (project.agree().same, project.agree().disputes) == (0.8, [])
    assert [row["id"] for row in project.export() if row["label"] == "ship"] == odd[:1]


def test_a_colleagues_differing_labels_stay_beside_a_lone_sheets_own(run, tiny_encoder):
    shutil.copy(month(1, labelled=15), "anna.csv")
    fill("anna.csv", lambda row: "ship" if row["id"] in ("1-0", "1-1") else "")
    run("classify", "month1.csv", "--add", "anna.csv", "-o", "out.csv", "--encoder", tiny_encoder)
    run("classify", "out.csv", "-o", "out.csv")
    rows = [row for row in read_csv(Path("out.csv")) if row["disputed_labels"]]
    assert [(r["label"], r["disputed_labels"][-10:]) for r in rows] == [
        (TRUTH[f"1-{at}"], "anna: ship") for at in (0, 1)
    ]


def test_each_month_needs_its_own_sample(project, run):
    audit(run, 40)
    first = counts(run, "p.handful")
    run("add", "p.handful", month(2))
    whole, split = counts(run, "p.handful"), counts(run, "p.handful", "--by", "batch")
    assert (whole["accuracy"], whole["unaudited"], {c["low"] for c in whole["counts"]}) == (
        None,
        90,
        {None},
    )
    assert [c["low"] is None for c in split["counts"]] == [False] * 3 + [True] * 3
    assert first["accuracy"]
    assert {row["batch"] for row in audit(run, 30)} == {"month2"}
    whole = counts(run, "p.handful")
    assert (whole["audited"], whole["unaudited"]) == (70, 0)
    assert all(c["low"] <= 60 <= c["high"] for c in whole["counts"])


def test_an_answer_beside_a_prediction_is_not_blind(project, run):
    run("audit", "p.handful", "-n", 20, "-o", "audit.csv")
    fill("out.csv", lambda row: row["prediction"])
    run("add", "p.handful", "out.csv")
    assert counts(run, "p.handful")["audited"] == 0
    run("audit", "p.handful", "-o", "audit.csv")
    assert [*fill("audit.csv")[0]] == ["id", "text", "label", "audit", "batch", "handful_row"]
    run("add", "p.handful", "audit.csv")
    assert counts(run, "p.handful")["audited"] == 20


def test_a_split_asks_only_its_own_rows_again(project, run):
    audit(run, 40)
    metal = {row["id"] for row in project.export() if row["label"] == "metal"}
    run("codebook", "p.handful", "--split", "metal", "zinc, iron")
    assert {row["id"] for row in project.suggest(len(metal))} == metal
    assert counts(run, "p.handful")["accuracy"] is None
    run("audit", "p.handful", "-o", "audit.csv")
    rows = fill("audit.csv", lambda row: "zinc" if "zinc" in row["text"] else "iron")
    assert {(row["id"], row["earlier_label"]) for row in rows} == {(at, "metal") for at in metal}
    run("add", "p.handful", "audit.csv")
    result = counts(run, "p.handful")
    assert (result["audited"], [c["label"] for c in result["counts"]]) == (
        40,
        ["boat", "fruit", "iron", "zinc"],
    )


def test_a_new_label_asks_the_answers_that_it_may_touch(project, run):
    project.move("boat", "things")
    audit(run, 40)
    project.describe({"things > raft": "logs"})
    assert {row["earlier_label"] for row in project.audit()} == {"things > boat"}
    project.describe({"tool": "saws"})
    assert len(project.audit()) == 40
    assert project.audit(keep_answers=True) == []
    assert project.count().audited == 40


def test_counts_roll_up_and_the_codebook_goes_out_and_in(project, run):
    run("codebook", "p.handful", "--move", "boat", "made", "--move", "metal", "made")
    audit(run, 40)
    run("codebook", "p.handful", "--rename", "made", "things", "--describe", "boat", "floats")
    result = counts(run, "p.handful")
    (parent,) = result["parents"]
    children = [c["estimate"] for c in result["counts"] if c["label"].startswith("things > ")]
    assert (len(children), parent["estimate"]) == (2, pytest.approx(sum(children), abs=0.1))
    assert parent["low"] <= 60 <= parent["high"]
    run("codebook", "p.handful", "-o", "book.csv")
    run("add", "q.handful", month(2), "--descriptions", "book.csv")
    lines = Project("q.handful").codebook()
    assert [(line.label, line.parent, line.code, line.description) for line in lines] == [
        ("fruit", None, "", ""),
        ("things > boat", "things", "", "floats"),
        ("things > metal", "things", "", ""),
    ]


def test_two_questions_are_read_once_and_a_child_comes_with_its_parent(
    run, tiny_encoder, texts_read
):
    texts, labels = tiny_rows(40)
    rows = [
        [text, label, f"{label} {len(text) % 2}"] if at % 40 < 8 else [text, "", ""]
        for at, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    rows += [
        [" ".join(t.split()[:3] + u.split()[:3]), "", ""]
        for t, u in zip(texts, texts[::-1], strict=True)
    ]
    write_csv(Path("a.csv"), [["text", "product", "issue"], *rows])
    run("add", "p.handful", "a.csv", "--label-column", "product")
    run("codebook", "p.handful", "--label-column", "issue")
    run(
        "classify",
        "p.handful",
        "-o",
        "out.csv",
        "--encoder",
        tiny_encoder,
        "--no-cache",
        "--precision",
        "float32",
    )
    assert len(texts_read) == len({*texts_read})
    assert all(
        r["issue_prediction"].startswith(r["product_prediction"]) for r in read_csv(Path("out.csv"))
    )
    run("add", "q.handful", "a.csv", "--label-column", "issue", "--parent-column", "product")
    assert "boat > boat 0" in [line.label for line in Project("q.handful").codebook()]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_lone_sheet_remembers_its_codebook_and_options(
    ending, run, tiny_encoder, monkeypatch, tmp_path
):
    write_csv(
        Path("book.csv"), [["label", "description"], ["Tools, sharp", "saws"], ["boat", "oar"]]
    )
    run(
        "classify",
        month(1, labelled=15),
        "--descriptions",
        "book.csv",
        "--clean",
        "email",
        "--encoder",
        tiny_encoder,
        "-o",
        f"b.{ending}",
    )
    run("audit", Path(f"b.{ending}").rename(f"c.{ending}"), "-n", 5, "-o", "d.xlsx")
    listed = [*openpyxl.load_workbook("d.xlsx")["Handful labels"].values][2]
    assert listed == ("Tools, sharp", "boat", "fruit", "metal")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a colleague's"))
    ended = run("count", "d.xlsx", "--encoder", tiny_encoder)
    assert ("Tools, sharp" in ended.out, "As before: --clean email" in ended.err) == (True, True)


def test_a_lone_sheets_audit_knows_its_rows_and_its_labels(run, tiny_encoder):
    run("classify", month(1, labelled=15), "--encoder", tiny_encoder, "-o", "a.csv")
    run("audit", "a.csv", "-n", 40, "-o", "a.csv")
    rows = fill("a.csv", lambda row: row["audit"] and TRUTH[row["id"]])
    write_csv(Path("more.csv"), [rows[0], *(row.values() for row in rows), ["x", "saw drill"]])
    assert (counts(run, "a.csv")["unaudited"], counts(run, "more.csv")["unaudited"]) == (0, 1)
    fill("a.csv", lambda row: "ship" if row["id"] == "1-0" else "")
    assert counts(run, "a.csv")["accuracy"] is None
    run("audit", "a.csv", "--keep-answers", "-o", "a.csv")
    assert counts(run, "a.csv")["audited"] == 40


def test_the_same_texts_labelled_twice_keep_their_own_labels(run, tiny_encoder):
    purposes = {"topic": ["boat", "fruit"], "wider": ["boat", "fruit", "metal"], "tone": ["a", "b"]}
    for folder, labels in purposes.items():
        Path(folder).mkdir()
        how = ["--labels", ",".join(labels), "--encoder", tiny_encoder]
        run("classify", month(1), *how, "-o", f"{folder}/out.csv")
    for folder, labels in purposes.items():
        for sheet in (f"{folder}/out.csv", shutil.copy(f"{folder}/out.csv", f"{folder} 2.csv")):
            assert sorted(each["label"] for each in counts(run, sheet)["counts"]) == labels


def test_new_labels_refresh_the_predictions(run, tiny_encoder):
    run("classify", month(1), "--labels", "a,b", "--encoder", tiny_encoder, "-o", "out.csv")
    run("classify", "out.csv", "--labels", "boat,fruit", "-o", "out.csv")
    rows = read_csv(Path("out.csv"))
    assert ({row["prediction"] for row in rows}, len(rows[0])) == ({"boat", "fruit"}, 7)


def test_an_audit_is_answered_under_the_labels_that_its_sheet_predicts(
    run, tiny_encoder, monkeypatch, tmp_path
):
    how = ["--labels", "boat,fruit,metal", "--encoder", tiny_encoder]
    run("classify", month(1), *how, "-o", "a.csv")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a colleague's"))
    run("audit", "a.csv", "-n", 30, "-o", "b.csv")
    fill("b.csv", lambda row: row["audit"] and TRUTH[row["id"]].replace("metal", "boat"))
    assert counts(run, "b.csv", *how)["audited"] == 30


def test_the_hints_lead_from_a_label_that_was_named_later_back_to_intervals(run, tiny_encoder):
    run("audit", month(1, labelled=15), "-n", 30, "-o", "a.csv")
    fill("a.csv", lambda row: row["audit"] and TRUTH[row["id"]])
    ended = run("count", "a.csv", "--labels", "ship", "--encoder", tiny_encoder)
    assert "30 rows of the audit must be answered again" in ended.err
    for _ in range(2):
        ended = run(*shlex.split(ended.err.rpartition("run: handful ")[2]))
    assert (
        counts(run, "a-audit.csv", "--labels", "ship", "--encoder", tiny_encoder)["audited"] == 30
    )


def test_a_released_sheet_opens_with_its_audit(run, tiny_encoder):
    sheet = shutil.copy(RELEASED / "v1-audit-columns" / "sheet.csv", "sheet.csv")
    saved = json.loads((RELEASED / "v1-audit-columns" / "counts.json").read_text())
    run("add", "p.handful", sheet)
    for path in (sheet, "p.handful"):
        result = counts(run, path, "--encoder", tiny_encoder)
        assert (result["rows"], result["audited"], result["unaudited"]) == (
            saved["rows"],
            saved["audited"],
            0,
        )


def test_a_label_stays_with_its_text_if_the_stamps_were_not_sorted(tmp_path):
    project = Project(tmp_path / "p.handful")
    project.add([{"text": "pear plum melon"}, {"text": "zinc iron tin"}])
    one, other = project.export()
    project.add([one | {"text": other["text"], "label": "metal"}, other | {"text": one["text"]}])
    assert [row["label"] for row in project.export()] == [None, "metal"]


def test_no_command_that_reads_a_project_takes_a_label_away(project, handful):
    assert "--delete" in handful("count", "p.handful", "--ignore-label", "boat").err
    assert "boat" in {row["label"] for row in project.export()}


def test_a_typed_in_output_is_not_replaced(project):
    fill("out.csv", lambda row: "ship" if row["id"] == "1-50" else "")
    with pytest.raises(HandfulError, match="would be lost"):
        project.classify("out.csv")


def test_an_export_of_a_project_has_no_prediction_that_could_be_out_of_date(project, run):
    run("add", "p.handful", "out.csv")
    project.rename("boat", "ship")
    run("export", "p.handful", "-o", "labels.csv")
    rows = read_csv(Path("labels.csv"))
    assert [*rows[0]] == ["id", "text", "label", "batch", "handful_row"]
    typed = [TRUTH[f"1-{at}"].replace("boat", "ship") for at in range(15)]
    assert [row["label"] for row in rows] == typed + [""] * 75


def test_an_export_of_a_model_advises_its_threshold_only_until_that_is_stale(project, run):
    model = project.fit().calibrate(*tiny_rows(60, seed=7), target_precision=0.7)
    model.save("model")
    assert "drop those below" in run("export", "model", "-o", "fresh").err
    run("update", "model", "--rename", "boat", "ship")
    messages = run("export", "model", "-o", "stale").err
    assert "The thresholds are stale" in messages
    assert "drop those below" not in messages


@pytest.fixture
def two_questions(tmp_path):
    made = Project(tmp_path / "p.handful")
    rows = [{"text": LONG[0], "topic": "late", "mood": "calm"}, {"text": LONG[1]}]
    made.add(rows, label_column=["topic", "mood"])
    return made


def test_one_question_is_exported_after_anothers_column_was_spelled_anew(two_questions):
    two_questions.add([{"text": LONG[2], "topic": "late", "Mood": "calm"}])
    rows = Project(two_questions.path, "topic").export()
    assert [row["Mood"] for row in rows] == ["calm", None, "calm"]


def test_an_output_is_not_replaced_if_only_one_of_its_questions_was_added(two_questions, tmp_path):
    two_questions.export(path := tmp_path / "out.csv")
    first, second = read_csv(path)
    typed = second | {"topic": "late", "mood": "calm"}
    write_csv(path, [[*first], first.values(), typed.values()])
    two_questions.add(path, label_column="topic")
    with pytest.raises(HandfulError, match="labels or notes for 1 row"):
        two_questions.export(path)
    two_questions.add(path)
    assert two_questions.export(path)[1]["mood"] == "calm"


@pytest.fixture
def labelled(tmp_path):
    made = Project(tmp_path / "p.handful")
    made.add([{"text": text, "label": "ab"[at % 2]} for at, text in enumerate(LONG[:10])])
    return made


def test_a_colleagues_sheet_needs_their_name(labelled):
    before, rows = labelled.export(), [row | {"label": "a"} for row in labelled.sample(10)]
    with pytest.raises(HandfulError, match="written for a colleague"):
        labelled.add(rows)
    assert labelled.export() == before


def test_a_colleague_who_comes_after_settling_is_measured_on_every_row(labelled):
    rows = [row | {"label": "a"} for row in labelled.sample(10)]
    labelled.add(rows[:4], author="anna")
    labelled.add(rows[4:], author="Anna")
    labelled.add([row | {"label": "a"} for row in labelled.disputes()])
    labelled.add(rows, author="ben")
    assert {pair.authors: (pair.rows, pair.same) for pair in labelled.agree().pairs} == {
        ("you", "anna"): (10, 0.5),
        ("you", "ben"): (10, 0.5),
        ("anna", "ben"): (10, 1.0),
    }


def test_an_old_sheet_brings_no_deleted_label_back(labelled, run):
    labelled.add([{"text": LONG[10]}], labels=["c"])
    labelled.export("old.csv")
    fill("old.csv", lambda row: "c" if not row["label"] else "")
    labelled.delete("c")
    assert "you have deleted c" in run("add", labelled.path, "old.csv").err
    assert [line.label for line in labelled.codebook()] == ["a", "b"]
    assert labelled.export()[-1]["label"] is None


def test_a_typo_is_named_and_goes_when_it_is_corrected(labelled, run):
    labelled.export("out.csv")
    fill("out.csv", lambda row: "aa" if row["text"] == LONG[0] else "")
    assert 'lacked: "aa"' in run("add", labelled.path, "out.csv").err
    fill("out.csv", lambda row: "a" if row["text"] == LONG[0] else "")
    run("add", labelled.path, "out.csv")
    assert [line.label for line in labelled.codebook()] == ["a", "b"]


def test_a_copied_row_or_a_renamed_label_column_is_refused(labelled):
    rows = labelled.export()
    with pytest.raises(HandfulError, match="row 11 has the handful_row of row 1"):
        labelled.add([*rows, rows[0]])
    renamed = [{"text": r["text"], "mine": "b", "handful_row": r["handful_row"]} for r in rows]
    with pytest.raises(HandfulError, match="has no column label"):
        labelled.add(renamed)
    labelled.add(renamed, label_column="mine", question="label")
    assert [row["label"] for row in labelled.export()] == ["b"] * 10


def test_the_own_code_of_a_merged_label_is_still_read(run):
    write_csv(Path("codes.csv"), [["Code", "Label"], [1, "late"], [2, "lost"], [3, "slow"]])
    write_csv(Path("a.csv"), [["text", "label"], [LONG[0], 2]])
    run("add", "p.handful", "a.csv", "--descriptions", "codes.csv")
    run("codebook", "p.handful", "--merge", "slow", "late")
    write_csv(Path("b.csv"), [["text", "label"], [LONG[1], 3]])
    assert "Warning" not in run("add", "p.handful", "b.csv").err
    assert [row["label"] for row in Project("p.handful").export()] == ["lost", "late"]


@pytest.mark.parametrize("id_column", [None, "id"])
def test_stamps_that_a_sort_left_beside_similar_texts_move_no_label(id_column, tmp_path):
    project = Project(tmp_path / "p.handful")
    texts = [*LONG[:3], "The parcel", "Too slow", "Too slow"]
    project.add([{"id": at, "text": text} for at, text in enumerate(texts)], id_column=id_column)
    rows = project.export()
    moved = zip(rows[::-1], rows, strict=True)
    project.add([r | {"label": f"l{r['id']}", "handful_row": s["handful_row"]} for r, s in moved])
    assert [row["label"] for row in project.export()] == [f"l{at}" for at in range(6)]


def test_texts_that_were_sorted_without_their_ids_are_refused(tmp_path):
    project = Project(tmp_path / "p.handful")
    project.add([{"id": 1, "text": "pear plum"}, {"id": 2, "text": "zinc tin"}], id_column="id")
    one, other = project.export()
    with pytest.raises(HandfulError, match="only some columns were sorted"):
        project.add([one | {"text": other["text"]}, other | {"text": one["text"]}])


def test_an_answer_that_lost_does_not_open_a_dispute_again(labelled):
    rows = [row | {"label": "a"} for row in labelled.sample(10)]
    labelled.add(rows, author="anna")
    labelled.add([row | {"label": "b"} for row in labelled.disputes()])
    labelled.add(rows, author="ben")
    assert not labelled.agree().disputes
    assert [row["label"] for row in labelled.export()] == [*"ab" * 5]


def test_labels_that_replace_unseen_ones_or_repeat_every_prediction_are_named(project, run):
    run("suggest", "p.handful", "-n", 3, "-o", "one.csv")
    shutil.copy("one.csv", "other.csv")
    fill("one.csv", lambda row: "fruit")
    fill("other.csv", lambda row: "ship")
    assert "replaces 3 labels" in run("add", "p.handful", "one.csv", "other.csv", month(2)).err
    run("classify", "p.handful", "-o", "all.csv")
    fill("all.csv", lambda row: row["prediction"])
    assert "repeat it" in run("add", "p.handful", "all.csv").err


def test_a_renamed_id_column_stays_one_column(tmp_path):
    project = Project(tmp_path / "p.handful")
    project.add([{"id": 1, "text": LONG[0]}], id_column="id")
    project.add([{"no": 1, "text": LONG[0]}, {"no": 2, "text": LONG[1]}], id_column="no")
    assert [(row["no"], "id" in row) for row in project.export()] == [(1, False), (2, False)]


def test_a_sheet_whose_adding_was_undone_is_not_replaced(project):
    project.audit(5, "audit.csv")
    fill("audit.csv")
    project.add("audit.csv")
    project.undo()
    with pytest.raises(HandfulError, match="5 rows"):
        project.audit(output="audit.csv")


def test_a_label_typed_over_a_prediction_in_the_output_is_not_replaced(project):
    rows = read_csv(Path("out.csv"))
    rows[50]["prediction"] = "ship"
    write_csv(Path("out.csv"), [rows[0], *(row.values() for row in rows)])
    with pytest.raises(HandfulError, match="labels or notes for 1 row"):
        project.classify("out.csv")
    project.add([project.export()[50] | {"label": "ship"}], labels=["ship"])
    assert project.classify("out.csv")[50]["prediction"] == "ship"


def test_a_text_that_excel_cannot_hold_is_not_cut_short(labelled, tmp_path):
    labelled.add([{"text": "x" * 40_000}])
    with pytest.raises(HandfulError, match="row 12 has a cell of over 32,767"):
        labelled.export(tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


def test_a_column_that_is_left_out_moves_no_other_in_parquet(tmp_path):
    frame = pd.DataFrame({"text": LONG[:2], "handful_teacher_label": "a", "label": ["a", None]})
    frame.assign(team="north").to_parquet(tmp_path / "a.parquet")
    work = open_work(tmp_path / "a.parquet", Request())
    write_table(work.blank_export(work.dataset, [1], {}).table, tmp_path / "b.parquet", "parquet")
    result = pq.read_table(tmp_path / "b.parquet").drop_columns("handful_row").to_pylist()
    assert result == [{"text": LONG[1], "label": None, "team": "north"}]
