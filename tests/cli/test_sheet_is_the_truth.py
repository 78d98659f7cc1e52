"""No command loses a label that a person typed, and no prediction is ever learned."""

import shlex
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tiny import read_csv, tiny_rows, write_csv

from handful.actions.classify import classify_rows
from handful.tables.names import OWN_NAMES

MODEL = Path(__file__).parents[1] / "storage" / "models" / "v1-instant"
TEXTS, LABELS = tiny_rows(8)
FILES = st.sampled_from(["a.csv", "b.csv", "c.xlsx"])
STEPS = st.one_of(
    st.tuples(st.just("type"), FILES, st.integers(0, 30), st.sampled_from(["boat", "new"])),
    st.tuples(st.just("classify"), FILES, st.just("-o"), FILES),
    st.tuples(st.just("classify"), FILES, FILES, st.just("-o"), FILES),
    st.tuples(st.just("classify"), FILES, st.just("--add"), FILES, st.just("-o"), FILES),
    st.tuples(st.just("suggest"), FILES, st.just("-n3"), st.just("-o"), FILES),
    st.tuples(st.just("predict"), st.just(MODEL), FILES, st.just("-o"), FILES),
)


def rows_of(path):
    if str(path).endswith("csv"):
        return read_csv(Path(path))
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def type_in(path, label_of, column="label"):
    """Type in a sheet's column. `label_of` returns a row's new label, if it gets one."""
    rows = [row | {column: label_of(row) or row[column]} for row in rows_of(path)]
    if str(path).endswith("csv"):
        write_csv(Path(path), [rows[0], *(row.values() for row in rows)])
        return
    book = openpyxl.load_workbook(path)
    for down, row in enumerate(rows, start=2):
        book.active.cell(down, 1 + [*row].index(column), row[column])
    book.save(path)


def printed(ended):
    assert ended.status == 0, ended.err
    return next_command(ended)


def next_command(ended):
    line = ended.err.rpartition("run: handful ")[2]
    return shlex.split(line.replace("\\", "/") if sys.platform == "win32" else line)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(STEPS, min_size=4, max_size=12))
def test_any_sequence_of_commands_and_edits_keeps_every_typed_label(
    steps, handful, tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(folder := tmp_path_factory.mktemp("steps"))
    rows = [
        (text, label if at % 4 == 0 else "")
        for at, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    write_csv(folder / "a.csv", [["text", "label"], *rows])
    typed = {row for row in rows if row[1]}
    for step in [("classify", "a.csv", "-o", name) for name in ("b.csv", "c.xlsx")] + steps:
        if step[0] == "type":
            _, file, place, label = step
            if free := [row["text"] for row in rows_of(file) if not row["label"]]:
                text = free[place % len(free)]
                type_in(
                    file, lambda row, text=text, label=label: label if row["text"] == text else ""
                )
                typed.add((text, label))
        else:
            encoder = [] if step[0] == "predict" else ["--encoder", MODEL]
            assert handful(*step, *encoder).status in (0, 2)
        every = [row for file in folder.iterdir() for row in rows_of(file)]
        assert {(row["text"], row["label"]) for row in every if row["label"]} == typed
        assert {(r["text"], r["prediction"]) for r in every if r.get("source") == "given"} <= typed


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_the_printed_steps_keep_every_label_and_accuracy_does_not_fall(
    ending, handful, other_tickets
):
    truth, sheet, scores = dict(zip(*other_tickets, strict=True)), f"my tickets.{ending}", []
    frame = pd.DataFrame({"What happened": [*truth]})
    (frame.to_csv if ending == "csv" else frame.to_excel)(sheet, index=False)
    for turn in range(1, 4):
        how = ["-o", f"next.{ending}", "--text-column", "What happened"]
        command = printed(handful("suggest", sheet, "-n", 20, *how))
        type_in(how[1], lambda row: truth[row["What happened"]])
        assert handful(*printed(handful(*command))).status == 0
        rows = rows_of(sheet := command[command.index("-o") + 1])
        assert sum(row["source"] == "given" and bool(row["label"]) for row in rows) == 20 * turn
        scores.append(np.mean([row["prediction"] == truth[row["What happened"]] for row in rows]))
    assert min(np.diff(scores)) > -0.01  # a row is 0.6 points
    assert scores[-1] >= scores[0]
    assert scores[-1] > 0.85


@pytest.fixture
def classify(handful, tmp_path):
    topics = [label if at % 2 else "" for at, label in enumerate(LABELS)]
    ages = [
        next((age for age in ("old", "new") if age in text), "plain" if at % 2 else "")
        for at, text in enumerate(TEXTS)
    ]
    write_csv(
        tmp_path / "a.csv", [["text", "topic", "age"], *zip(TEXTS, topics, ages, strict=True)]
    )
    return partial(handful, "classify", "--encoder", MODEL)


def test_a_label_typed_in_the_output_stops_the_same_command_and_names_the_right_one(
    classify, handful
):
    command = ["a.csv", "-o", "out.xlsx"]
    classify(*command)
    type_in("a.csv", lambda row: "metal" if row["text"] == TEXTS[1] else "", "topic")
    assert classify(*command).status == 0  # the earlier output only repeated the input
    type_in("out.xlsx", lambda row: "ship" if row["text"] == TEXTS[0] else "", "topic")
    ended = classify(*command)
    assert ended.status == 2
    assert handful(*next_command(ended)).status == 0
    assert rows_of("out.xlsx")[0]["prediction"] == "ship"
    assert (classify(*command).status, classify(*command, "--overwrite").status) == (2, 0)


def test_with_two_files_matching_rows_are_given_and_the_rest_is_remembered(classify, tmp_path):
    write_csv(tmp_path / "b.csv", [["text"], [TEXTS[1]], ["keel oar mast"]])
    command = printed(classify("a.csv", "b.csv", "-o", "out.csv"))
    assert [(r["topic"], r["source"]) for r in rows_of("out.csv")] == [
        ("fruit", "given"),
        ("", "model"),
    ]
    assert command[:4] == ["classify", "out.csv", "--add", "a.csv"]


def test_predictions_are_never_learned(classify):
    classify("a.csv", "-o", "out.csv")
    before = rows_of("out.csv")
    assert "holds predictions" in classify("out.csv", "--label-column", "prediction").err
    type_in("out.csv", lambda row: "boat" if row["source"] == "model" else "", "prediction")
    assert "Only the label column teaches" in classify("out.csv", "-o", "out.csv").err
    classify("out.csv", "-o", "out.csv", "--overwrite")
    assert rows_of("out.csv") == before


def test_several_questions_are_answered_from_one_encoding(classify, texts_read, handful):
    both = [
        "--label-column",
        "topic",
        "--label-column",
        "age",
        "--no-cache",
        "--precision",
        "float32",
    ]
    classify("a.csv", "-o", "out.csv", *both)
    assert len(texts_read) == len({*texts_read})
    classify("a.csv", "-o", "one.csv", *both[2:])
    rows = rows_of("out.csv")
    assert [*rows[0]][3:-1] == [f"{q}_{name}" for q in ("topic", "age") for name in OWN_NAMES]
    assert [row["age_prediction"] for row in rows] == [r["prediction"] for r in rows_of("one.csv")]
    assert "one question" in handful("fit", "a.csv", "-o", "model", *both).err


def test_a_second_question_keeps_the_answers_to_the_first(classify):
    classify("a.csv", "-o", "a.csv", "--label-column", "age")
    before = [dict(islice(row.items(), 6)) for row in rows_of("a.csv")]
    for question in ("topic", "age", "topic"):
        classify("a.csv", "-o", "a.csv", "--label-column", question)
        assert [dict(islice(row.items(), 6)) for row in rows_of("a.csv")] == before
        assert [*rows_of("a.csv")[0]][7:] == [f"topic_{name}" for name in OWN_NAMES]


def test_a_repeated_option_is_not_dropped_in_silence(classify):
    assert "--seed was given more than once" in classify("a.csv", "--seed", 1, "--seed=2").err


def test_a_file_that_is_saved_during_the_run_is_left_alone(classify, monkeypatch):
    def saving(*arguments):
        type_in("a.csv", lambda row: "ship", "topic")
        return classify_rows(*arguments)

    monkeypatch.setattr("handful.actions.classify.classify_rows", saving)
    assert "was saved while" in classify("a.csv", "-o", "a.csv").err
    assert rows_of("a.csv")[0]["topic"] == "ship"
