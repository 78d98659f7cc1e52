import csv
import io
import json
import re
import socket
from pathlib import Path

import pytest
from tiny import read_csv, tiny_rows, write_csv, write_jsonl

EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL = Path(__file__).parents[1] / "storage" / "models" / "v1-instant"
TEXTS, LABELS = tiny_rows(3)
JOINED = ["--text-column", "subject", "--text-column", "body"]


@pytest.fixture
def sheet(tmp_path):
    rows = [["007", *pair] for pair in zip(TEXTS, LABELS, strict=True)]
    more = [["008", "keel oar mast", ""], ["009", "", ""]]
    return write_csv(tmp_path / "sheet.csv", [["id", "text", "label"], *rows, *more])


def test_the_demo_is_filled_in_with_every_cell_kept(handful, tmp_path):
    ended = handful("classify", EXAMPLES / "tickets.csv", *JOINED, "-o", "out.csv")
    before, after = read_csv(EXAMPLES / "tickets.csv"), read_csv(tmp_path / "out.csv")
    assert [{key: row[key] for key in before[0]} for row in after] == before
    assert all(row["prediction"] == row["label"] for row in after if row["source"] == "given")
    truth = {row["ticket"]: row["label"] for row in read_csv(EXAMPLES / "tickets-answers.csv")}
    right = [row["prediction"] == truth[row["ticket"]] for row in after if row["source"] == "model"]
    assert len(right) == 170
    assert sum(right) > 136
    count = sum(row["prediction"] == "login_problem" for row in after)
    assert ["login_problem", str(count), "3"] in map(str.split, ended.err.splitlines())
    assert not ended.out


def test_a_model_remembers_its_columns_and_predicts_without_heavy_imports(handful, python):
    handful("fit", EXAMPLES / "tickets.csv", *JOINED, "-o", "model")
    ended = python(
        "-X", "importtime", "-m", "handful", "predict", "model", EXAMPLES / "tickets.csv"
    )
    assert len(list(csv.DictReader(io.StringIO(ended.out)))) == 200
    imported = {line.rpartition("|")[2].strip() for line in ended.err.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "sklearn", "transformers"}


def test_only_the_label_column_teaches_when_the_output_is_classified_again(handful, sheet):
    handful("classify", sheet, "-o", sheet, "--encoder", MODEL)
    rows = read_csv(sheet)
    assert [(r["prediction"], r["source"]) for r in rows[-2:]] == [("boat", "model"), ("", "blank")]
    handful("classify", sheet, "-o", sheet, "--encoder", MODEL)
    assert read_csv(sheet) == rows
    rows[-2]["label"] = "metal"
    write_csv(sheet, [rows[0].keys(), *(row.values() for row in rows)])
    handful("classify", sheet, "-o", sheet, "--encoder", MODEL)
    assert list(read_csv(sheet)[-2].values())[2:-1] == ["metal", "metal", "1.0", "given"]


def test_labels_in_the_file_of_texts_do_not_teach(handful, sheet, tmp_path):
    texts = write_jsonl(tmp_path / "texts.jsonl", ["zinc iron tin"], ["unheard of"])
    ended = handful("classify", sheet, texts, "--encoder", MODEL, "--format", "jsonl")
    assert json.loads(ended.out)["prediction"] == "metal"


def test_descriptions_add_a_label(handful, sheet, tmp_path):
    write_csv(tmp_path / "about.csv", [["label", "description"], ["age", "old new old new"]])
    handful("fit", sheet, "-o", "model", "--encoder", MODEL, "--descriptions", "about.csv")
    assert ",age," in handful("predict", "model", "--text", "old new old new").out


def test_descriptions_alone_need_no_label_column_and_the_command_can_be_repeated(handful, tmp_path):
    write_csv(tmp_path / "about.csv", [["label", "description"], [1, "oar sail"], [2, "zinc tin"]])
    write_csv(tmp_path / "a.csv", [["keel mast"], ["iron lead"]])
    options = ["--descriptions", "about.csv", "--encoder", MODEL, "--header-row", 0]
    for _ in range(2):
        assert handful("classify", "a.csv", "-o", "a.csv", *options).status == 0
        assert [row["prediction"] for row in read_csv(tmp_path / "a.csv")] == ["1", "2"]


def test_standard_input_is_read_and_a_null_text_is_blank(python):
    arguments = ["predict", MODEL, "-", "--top-k", 2, "--format", "jsonl"]
    ended = python("-m", "handful", *arguments, stdin='{"text": "plum pear"}\n{"text": null}\n')
    first, blank = map(json.loads, ended.out.splitlines())
    assert first["prediction"] == "fruit"
    assert first["confidence"] > first["confidence_2"]
    assert (blank["prediction"], blank["source"]) == (None, "blank")


def test_a_terminal_table_shows_text_as_text(handful):
    ended = handful("predict", MODEL, "--text", "[red]zinc\x1b[2J", "--format", "table")
    assert "[red]zinc" in ended.out
    assert "\x1b" not in ended.out


def test_evaluate_leaves_out_rows_that_the_model_has_seen(handful, sheet, tmp_path):
    handful("fit", sheet, "-o", "model", "--encoder", MODEL)
    ended = handful("evaluate", "model", sheet)
    assert "100.0%" in ended.out
    assert "9 texts that the model was fitted on" in ended.err
    write_jsonl(
        tmp_path / "test.jsonl", [*TEXTS, "oar mast", "tin zinc"], [*LABELS, "boat", "boat"]
    )
    figures = json.loads(handful("evaluate", "model", "test.jsonl", "--json").out)
    assert (figures["rows"], figures["accuracy"]) == (2, 0.5)


def test_a_report_replaces_no_page_unasked_but_an_earlier_report(handful, sheet, tmp_path):
    handful("fit", sheet, "-o", "model", "--encoder", MODEL)
    assert [handful("report", "model").status for _ in range(2)] == [0, 0]
    (page := tmp_path / "report.html").write_text("mine")
    assert (handful("report", "model").status, page.read_text()) == (2, "mine")
    assert handful("report", "model", "-o", page).status == 0


def test_the_help_begins_with_the_commands_that_most_people_need(handful):
    listed = re.findall(r"^[│|] ([a-z]+)  ", handful("--help").out, re.MULTILINE)
    assert listed[:4] == ["label", "classify", "add", "findings"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify", "absent.csv"], "absent.csv does not exist"),
        (["classify", "sheet.csv", "--text-column", "Body"], "(found: id, text, label)"),
        (["classify", "none.csv"], "There are no examples"),
        (["fit", "one.csv"], 'only one label, "a"'),
        (["fit", "sheet.csv", "--encoder", "./absent"], "does not exist"),
        (["fit", "sheet.csv", "--set", "ridge"], "KEY=VALUE"),
        (["predict", ".", "sheet.csv"], "not a Handful model"),
        (["predict", MODEL, "sheet.csv", "--format", "pdf"], "Choose one of"),
    ],
)
def test_a_mistake_gets_one_message_and_no_output(handful, sheet, tmp_path, arguments, message):
    write_csv(tmp_path / "none.csv", [["text", "label"], ["zinc", ""]])
    write_csv(tmp_path / "one.csv", [["text", "label"], ["zinc", "a"]])
    before = set(tmp_path.iterdir())
    ended = handful(*arguments, "-o", "out.csv")
    assert (ended.status, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert message in ended.err
    assert set(tmp_path.iterdir()) == before


def test_an_encoder_that_cannot_be_downloaded_gets_one_message(python, sheet, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "*"}
        ended = python("-m", "handful", "fit", sheet, "-o", "m", HF_HUB_CACHE="cache", **hub)
    assert (ended.status, ended.err.count("\n")) == (2, 1)
    assert "Could not download" in ended.err
    assert not (tmp_path / "m").exists()
