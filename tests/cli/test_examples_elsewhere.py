"""A sheet that was labelled from another file's examples is counted from them too."""

import json
import zipfile
from collections import Counter
from functools import partial

import pandas as pd
import pytest
from tiny import tiny_rows, write_csv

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
    found = json.loads(handful("count", *arguments, "--json").out)
    return {each["label"]: each["predicted"] for each in found["counts"]}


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
    assert "jan.csv, which has moved" in run("out.csv", "-o", "out.csv").err
    (tmp_path / "away.csv").rename(tmp_path / "jan.csv")
    assert counts(handful, "out.csv") == expected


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
    assert "jan.csv. Add that file too" in handful("add", "p.handful", "out.csv").err
    assert "Add that file too" not in handful("add", "q.handful", "jan.csv", "out.csv").err


def test_counts_that_contradict_a_saved_models_predictions_say_so(run, handful, tiny_encoder):
    handful("predict", "model", "feb.csv", "-o", "theirs.csv")
    run("feb.csv", "-o", "ours.csv")
    said = [handful("count", n, "--encoder", tiny_encoder).err for n in ("theirs.csv", "ours.csv")]
    assert ["differs from its predictions" in each for each in said] == [True, False]
    assert "labels that this model lacks" in run("theirs.csv", "-o", "theirs.csv").err
