"""A sheet that was labelled from another file's examples is counted from them too."""

import json
import time
import zipfile
from collections import Counter
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from tiny import tiny_rows, write_csv

from handful.core.answers import AnswerKind
from handful.core.embedded import embed_uncached
from handful.exchange.examples import with_examples
from handful.exchange.opening import load_project, open_work
from handful.exchange.request import Request
from handful.project import edits
from handful.workbench.layout import Layout
from handful.workbench.workbench import Workbench

TEXTS, LABELS = tiny_rows(40, seed=3)


@pytest.fixture
def run(handful, tiny_encoder, tmp_path):
    """January's labels are right. February has two of its own, which alone would mislead."""
    write_csv(tmp_path / "jan.csv", [["text", "label"], *zip(*tiny_rows(10), strict=True)])
    typed = {TEXTS[0]: LABELS[0], TEXTS[1]: LABELS[-1]}
    write_csv(tmp_path / "feb.csv", [["text", "label"], *([t, typed.get(t, "")] for t in TEXTS)])
    write_csv(tmp_path / "new.csv", [["text"], *zip(TEXTS)])
    handful("fit", "jan.csv", "-o", "model", "--encoder", tiny_encoder)
    return partial(handful, "classify", "--encoder", tiny_encoder)


def counts(handful, *arguments):
    result = json.loads(handful("count", *arguments, "--json").out)
    return {each["label"]: each["predicted"] for each in result["counts"]}


def predicted(name):
    frame = pd.read_csv(name) if name.endswith("csv") else pd.read_excel(name, engine="openpyxl")
    return Counter(frame["prediction"])


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("files", [["jan.csv", "new.csv"], ["feb.csv", "--add", "jan.csv"]])
def test_counts_are_the_sheets_own_through_a_new_name_an_audit_and_a_second_run(
    files, ending, run, handful, tmp_path
):
    run(*files, "-o", f"out.{ending}")
    (tmp_path / f"out.{ending}").rename(tmp_path / (sheet := f"moved.{ending}"))
    expected = predicted(sheet)
    assert len(expected) == 3
    assert counts(handful, sheet) == expected
    handful("audit", sheet, "-n", 30, "-o", f"audit.{ending}")
    assert counts(handful, f"audit.{ending}") == expected
    assert "learning also from 30 labelled rows" in run(sheet, "-o", sheet).err
    assert predicted(sheet) == expected


def test_the_file_of_examples_is_not_overwritten_nor_named_in_a_workbook(run, tmp_path):
    run("feb.csv", "--add", "jan.csv", "-o", "out.xlsx", "--clean", "email")
    assert "would damage" in run("out.xlsx", "-o", "jan.csv").err
    with zipfile.ZipFile(tmp_path / "out.xlsx") as parts:
        assert not any(b"jan.csv" in parts.read(name) for name in parts.namelist())


def test_forget_drops_the_file_and_a_missing_one_is_named(run, handful, tiny_encoder, tmp_path):
    run("feb.csv", "--add", "jan.csv", "-o", "out.csv")
    assert len(counts(handful, "out.csv", "--forget", "--encoder", tiny_encoder)) == 2
    expected = predicted("out.csv")
    (tmp_path / "jan.csv").rename(tmp_path / "away.csv")
    assert (
        "30 examples in jan.csv, and not all of them can be found"
        in run("out.csv", "-o", "out.csv").err
    )
    (tmp_path / "away.csv").rename(tmp_path / "jan.csv")
    assert counts(handful, "out.csv", "--encoder", tiny_encoder) == expected


def test_the_file_is_followed_when_both_move(run, handful, tmp_path):
    run("jan.csv", "new.csv", "-o", "out.csv")
    (tmp_path / "later").mkdir()
    for name in ("jan.csv", "out.csv"):
        (tmp_path / name).rename(tmp_path / "later" / name)
    assert counts(handful, "later/out.csv") == predicted("later/out.csv")


def test_fit_and_suggest_learn_from_the_file_and_add_names_it(run, handful):
    run("feb.csv", "--add", "jan.csv", "-o", "out.csv")
    assert "3 labels, from 32 examples" in handful("fit", "out.csv", "-o", "new").err
    assert "learning also" in handful("suggest", "out.csv", "-o", "next.csv").err
    assert "jan.csv, which the project lacks" in handful("add", "p.handful", "out.csv").err
    assert "the project lacks" not in handful("add", "q.handful", "jan.csv", "out.csv").err


def test_counts_that_contradict_a_saved_models_predictions_say_so(run, handful, tiny_encoder):
    handful("predict", "model", "feb.csv", "-o", "theirs.csv")
    run("feb.csv", "-o", "ours.csv")
    said = [handful("count", n, "--encoder", tiny_encoder).err for n in ("theirs.csv", "ours.csv")]
    assert ["differs from its predictions" in each for each in said] == [True, False]
    assert "labels that this model lacks" in run("theirs.csv", "-o", "theirs.csv").err


def in_workbench(path):
    """Open a file in the workbench, and return its count of examples, batches and warnings."""
    with closing(Workbench(None, embed_uncached)) as bench:
        bench.open(path)
        batches = [batch.name for batch in bench.require_work().project.batches.values()]
        assert bench.dataset.texts == TEXTS
        return (
            len(bench.dataset.labelled),
            batches,
            [n.message for n in bench.notices if n.is_warning],
        )


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("files", [["jan.csv", "new.csv"], ["feb.csv", "--add", "jan.csv"]])
def test_the_workbench_takes_the_file_into_its_project(files, ending, run, handful, tmp_path):
    run(*files, "-o", sheet := f"out.{ending}")
    expected = (30 if "new.csv" in files else 32), ["out", "jan"], []
    assert in_workbench(tmp_path / sheet) == expected
    (tmp_path / "jan.csv").unlink()
    assert in_workbench(tmp_path / sheet) == expected
    assert counts(handful, sheet) == predicted(sheet)
    assert "cannot be found" not in handful("count", sheet).err


def test_a_file_that_was_away_is_taken_in_once_it_is_back(run, handful, tiny_encoder, tmp_path):
    run("feb.csv", "--add", "jan.csv", "-o", "out.csv")
    (tmp_path / "jan.csv").rename(tmp_path / "away.csv")
    with closing(Workbench(None, embed_uncached)) as bench:
        bench.open(tmp_path / "out.csv")
        assert "30 examples in jan.csv, and not all of them can be found" in bench.preview.problem
        bench.try_layout(Layout(forget=True))
        bench.accept_preview()
        assert len(bench.dataset.labelled) == 2
    (tmp_path / "away.csv").rename(tmp_path / "jan.csv")
    assert counts(handful, "out.csv", "--encoder", tiny_encoder) == predicted("out.csv")
    assert in_workbench(tmp_path / "out.csv") == (32, ["out", "jan"], [])


def test_examples_come_from_a_project_too_and_stay_as_private(run, handful, tmp_path):
    handful("add", "work.handful", "jan.csv")
    (tmp_path / "work.handful").chmod(0o600)
    run("work.handful", "new.csv", "-o", "out.csv")
    (tmp_path / "out.csv").chmod(0o644)
    assert in_workbench(tmp_path / "out.csv") == (30, ["out", "work"], [])
    assert (tmp_path / "out.csv.handful").stat().st_mode & 0o777 == 0o600


def test_a_file_of_the_same_name_with_other_columns_is_taken_in(run, tmp_path):
    (tmp_path / "old").mkdir()
    rows = zip(*tiny_rows(10), strict=True)
    write_csv(tmp_path / "old/feb.csv", [["comment", "Category"], *rows])
    run("feb.csv", "--add", "old/feb.csv", "-o", "feb.xlsx")
    assert in_workbench(tmp_path / "feb.xlsx") == (32, ["feb", "feb (2)"], [])
    (tmp_path / "old/feb.csv").unlink()
    assert in_workbench(tmp_path / "feb.xlsx") == (32, ["feb", "feb (2)"], [])


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_renamed_output_keeps_its_own_examples_after_another_run(ending, run, handful, tmp_path):
    texts, labels = tiny_rows(10)
    write_csv(tmp_path / "odd.csv", [["text", "label"], *zip(texts, labels[::-1], strict=True)])
    run("jan.csv", "new.csv", "-o", f"good.{ending}")
    run("odd.csv", "new.csv", "-o", f"trial.{ending}")
    (tmp_path / f"good.{ending}").rename(tmp_path / (sheet := f"final.{ending}"))
    said = handful("count", sheet).err
    assert ("jan.csv" in said, "odd.csv" in said) == (True, False)


def test_a_colleague_is_told_until_the_examples_are_given(run, handful, tmp_path, monkeypatch):
    run("feb.csv", "--add", "jan.csv", "-o", "out.xlsx")
    expected, lost = (
        predicted("out.xlsx"),
        "30 examples in another file, and not all of them can be found",
    )
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "theirs"))
    assert lost in run("out.xlsx", "-o", "out.xlsx").err
    assert "another file (--add), --encoder, which" in handful("count", "out.xlsx").err
    assert "cannot be found" not in run("out.xlsx", "--add", "jan.csv", "-o", "out.xlsx").err
    assert counts(handful, "out.xlsx") == predicted("out.xlsx") == expected


def test_a_file_that_lost_labels_is_noticed_and_another_takes_its_place(run, handful, tmp_path):
    run("feb.csv", "--add", "jan.csv", "-o", "out.csv")
    (tmp_path / "jan.csv").rename(tmp_path / "kept.csv")
    rows = [
        [t, y if at % 5 == 0 else ""] for at, (t, y) in enumerate(zip(*tiny_rows(10), strict=True))
    ]
    write_csv(tmp_path / "jan.csv", [["text", "label"], *rows])
    said = handful("count", "out.csv", "--json")
    assert "30 examples in jan.csv, and not all of them can be found" in said.err
    assert (said.status, said.out) == (2, "")
    write_csv(tmp_path / "jan.csv", [["text", "label"], *zip(*tiny_rows(10, seed=8), strict=True)])
    assert (
        "30 examples in jan.csv, and not all of them can be found"
        in handful("count", "out.csv").err
    )
    run("out.csv", "--add", "kept.csv", "-o", "out.csv")
    assert "cannot be found" not in handful("count", "out.csv").err


def test_an_output_without_a_label_column_labels_the_next_month(run, tmp_path):
    write_csv(tmp_path / "mar.csv", [["text"], *zip(tiny_rows(5, seed=9)[0])])
    run("jan.csv", "new.csv", "-o", "out.csv")
    assert "learning also from 30" in run("out.csv", "mar.csv", "-o", "mar-out.csv").err
    assert len(predicted("mar-out.csv")) == 3


def test_a_copy_of_a_projects_sheet_learns_from_that_project(run, handful, tmp_path):
    run("feb.csv", "--add", "jan.csv", "-o", "out.csv")
    in_workbench(tmp_path / "out.csv")
    (tmp_path / "jan.csv").unlink()
    handful("audit", "out.csv", "-n", 30, "-o", "audit.csv")
    assert counts(handful, "audit.csv") == predicted("out.csv")


def test_the_projects_copy_follows_corrections_in_the_file(run, handful, tmp_path):
    run("jan.csv", "new.csv", "-o", "out.csv")
    in_workbench(tmp_path / "out.csv")
    run("out.csv", "-o", "out.csv")
    first, *others = counts(handful, "out.csv")
    steps = load_project(tmp_path / "out.csv").step
    assert {*counts(handful, "out.csv")} == {first, *others}
    assert load_project(tmp_path / "out.csv").step == steps
    (tmp_path / "jan.csv").write_text((tmp_path / "jan.csv").read_text().replace(f",{first}", ",x"))
    assert {*counts(handful, "out.csv")} == {"x", *others}
    assert in_workbench(tmp_path / "out.csv") == (30, ["out", "jan"], [])


def test_a_download_keeps_a_new_name_after_an_undo_and_for_a_colleague(
    run, handful, tmp_path, monkeypatch
):
    run("jan.csv", "new.csv", "-o", "out.xlsx")
    old, *others = predicted("out.xlsx")
    with closing(Workbench(None, embed_uncached)) as bench:
        bench.open(tmp_path / "out.xlsx")
        bench.change(
            lambda project, dataset: edits.rename(project, dataset.question.id, [(old, "x")]),
            "a name",
        )
        while not bench.learning.session:
            time.sleep(0.01)
        bench.results().write_sheet(tmp_path / "down.xlsx")
    assert "lacks" not in handful("count", "out.xlsx").err
    handful("undo", "out.xlsx.handful")
    assert {*counts(handful, "down.xlsx")} == {"x", *others}
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "theirs"))
    run("down.xlsx", "--add", "jan.csv", "-o", "down.xlsx")
    assert {*predicted("down.xlsx")} == {"x", *others}


def test_a_download_of_all_rows_needs_no_other_file(run, handful, tiny_encoder, tmp_path):
    run("jan.csv", "new.csv", "-o", "out.csv")
    with closing(Workbench(None, embed_uncached)) as bench:
        bench.open(tmp_path / "out.csv")
        bench.read_again(shows_all=True)
        while not bench.learning.session:
            time.sleep(0.01)
        bench.results().write_sheet(tmp_path / "download.csv")
    (tmp_path / "download.csv").rename(tmp_path / "all.csv")
    said = handful("count", "all.csv").err
    assert ("jan.csv" in said, "150 rows" in said) == (False, True)


def test_a_remembered_file_does_not_teach_while_it_is_the_one_to_label(run):
    run("feb.csv", "--add", "jan.csv", "-o", "out.csv")
    said = run("out.csv", "jan.csv", "-o", "back.csv").err
    assert "given" not in {*pd.read_csv("back.csv")["source"]}
    assert "cannot be found" not in said


def test_examples_from_another_file_keep_their_tones_and_passages(tmp_path):
    cells = {
        "Kind staff": "staff (positive)",
        "It has thin walls": 'noise (negative): "thin walls"',
    }
    examples = write_csv(tmp_path / "jan.csv", [["text", "label"], *cells.items()])
    sheet = write_csv(tmp_path / "feb.csv", [["text"], ["A quiet room"]])
    work = with_examples(open_work(sheet, Request(kind=AnswerKind.TONES, examples=[examples])))
    assert {row.text: row.answer.written()[0] for row in work.dataset.elsewhere} == cells
