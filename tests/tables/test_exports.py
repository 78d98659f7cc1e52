"""The conventions of other tools' exports, and the slips that people make in them."""

import json
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from tiny import plain, read_csv, tiny_rows, write_csv

from handful import HandfulWarning
from handful.cli.console import shell_word
from handful.core.spelling import warn_of_slips
from handful.tables.reader import Reader

TINY = ["--encoder", Path(__file__).parents[1] / "storage" / "models" / "v1-instant"]
TEXTS, LABELS = tiny_rows(2)
ROWS = [[at, *row] for at, row in enumerate([*zip(TEXTS, LABELS, strict=True), ("oar mast", "")])]
HEADER = ["id", "text", "label"]


@pytest.mark.parametrize(
    "footer",
    [
        [[], [], ["Open cases"], ["Copyright, all rights reserved"]],
        [["", "", ""], ["Exported on Monday", "", ""]],
        [["Total", 7, 6]],
        [["Total", "7 responses", 6]],
        [["Grand Totals (7 records)"]],
    ],
)
def test_a_footer_is_not_data_and_stays_in_its_file(footer, handful, tmp_path):
    path = write_csv(tmp_path / "a.csv", [HEADER, *ROWS, *footer])
    for _ in range(2):
        assert "Wrote 7 rows" in handful("classify", path, "-o", path, *TINY).err
    assert footer[-1][0] in path.read_text().splitlines()[-1]


def test_texts_after_an_empty_line_are_no_footer(tmp_path):
    rows = [["text", "label"], *zip(TEXTS, LABELS, strict=True), [], ["oar mast"], ["Total"]]
    assert Reader().texts(write_csv(tmp_path / "a.csv", rows)).texts[-2:] == ["oar mast", "Total"]


def test_texts_that_lack_their_other_cells_are_no_footer(tmp_path):
    rows = [["text", "label", "rating"], *([*row[1:], 3] for row in ROWS), [], ["oar keel"]]
    assert Reader().texts(write_csv(tmp_path / "a.csv", rows)).texts[-1] == "oar keel"


@pytest.mark.parametrize("label", ["x", 0])
def test_a_rejected_label_teaches_nothing(label, tmp_path):
    verdicts = ("accept", "reject", "ignore")
    rows = [{"text": "a", "label": label, "answer": verdict} for verdict in verdicts]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert plain(Reader().labelled(tmp_path / "a.jsonl").labels) == [label, None, None]


@pytest.mark.parametrize(("first", "rows"), [("respondent", 7), ("colour", 8)])
def test_a_row_for_each_code_is_one_answer_where_an_id_says_so(first, rows, handful, tmp_path):
    write_csv(tmp_path / "a.csv", [[first, *HEADER[1:]], *ROWS, [0, TEXTS[0], "metal"]])
    ended = handful("count", "a.csv", "--multi-label", "--json", *TINY)
    counts = json.loads(ended.out)
    assert (counts["rows"], counts["blank"], "on several rows" in ended.err) == (rows, 0, True)
    assert next(c["predicted"] for c in counts["counts"] if c["label"] == "metal") == 3


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_spss_and_stata_give_their_value_labels(ending, tmp_path):
    frame = pd.DataFrame({"comment": ["Größe", "b", "c"], "topic": [1, 2, None]})
    names = {"topic": {1: "Billing", 2: "Login"}}
    getattr(pyreadstat, f"write_{ending}")(frame, tmp_path / "a", variable_value_labels=names)
    sheet = Reader().labelled(tmp_path / "a")
    assert (sheet.texts[0], plain(sheet.labels)) == ("Größe", ["Billing", "Login", None])


@pytest.mark.parametrize("heading", ["Consumer complaint narrative", "Anliegen"])
def test_the_one_column_of_prose_is_the_text(heading, tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [["Title", heading, "label"], *(["Ms", *row[1:]] for row in ROWS)]
    )
    assert Reader().labelled(path).texts[:6] == TEXTS


def test_two_columns_of_one_name_are_joined(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["Comment", "Comment"], ["late", "and broken"]])
    assert Reader(["Comment"]).texts(path).texts == ["late\nand broken"]


def test_confidence_has_the_files_own_decimal_mark(handful, tmp_path):
    rows = [[*HEADER, "price"], *([*row, "12,50"] for row in ROWS)]
    path = write_csv(tmp_path / "a.csv", rows, delimiter=";")
    handful("classify", path, "-o", path, *TINY)
    assert read_csv(path, delimiter=";")[0]["confidence"] == "1,0"


def test_a_label_typed_over_a_prediction_is_not_lost(handful, tmp_path):
    handful("classify", write_csv(tmp_path / "a.csv", [HEADER, *ROWS]), "-o", "out.csv", *TINY)
    rows, again = read_csv(tmp_path / "out.csv"), ["classify", "b.csv", "-o", "b.csv", *TINY]
    for cells, status in [({}, 0), ({"prediction": "metal"}, 2), ({"label": "metal"}, 0)]:
        rows[-1] |= cells
        before = write_csv(tmp_path / "b.csv", [rows[0], *map(dict.values, rows[::-1])]).read_text()
        ended = handful(*again)
        assert (ended.status, 'row 2 ("metal")' in ended.err) == (status, bool(status))
        assert not status or (tmp_path / "b.csv").read_text() == before


def test_a_shared_parent_does_not_make_two_labels_look_like_a_typo():
    labels = ["flight > late flight"] * 4 + ["flight > bad flight", "flight > late fligt"]
    with pytest.warns(HandfulWarning, match=r'typo: "flight > late fligt" for "[^"]+"\?'):
        warn_of_slips(labels)


def test_a_slip_of_punctuation_is_noticed_among_few_examples():
    with pytest.warns(HandfulWarning, match=r'"billing\." for "billing"'):
        warn_of_slips(["billing", "billing", "billing.", "1.1", "11"])


@pytest.mark.parametrize(
    ("word", "written"),
    [(r"C:\data\a.csv", r"C:\data\a.csv"), (r"My files\a.csv", r'"My files\a.csv"'),
     ("a,b", '"a,b"'), ("R&D", '"R&D"'), ("my model\\", '"my model\\\\"')],
)  # fmt: skip
def test_a_printed_command_is_quoted_for_windows(word, written):
    assert shell_word(word, "win32") == written
