"""Repeated headers and empty rows are not data, and stay where they are in the user's file."""

import csv
from pathlib import Path

import openpyxl
import pytest
from tiny import plain, read_csv, tiny_rows

from handful import HandfulError
from handful.tables.files import read_table
from handful.tables.reader import Reader

TINY = ["--encoder", Path(__file__).parents[1] / "storage" / "models" / "v1-instant"]
TEXTS, LABELS = tiny_rows(2)
LINES = [f"{text},{label}\n" for text, label in zip(TEXTS, LABELS, strict=True)]


def joined(tmp_path, *headers, encoding="utf-8"):
    exports = [header + "".join(LINES[2 * at : 2 * at + 2]) for at, header in enumerate(headers)]
    (tmp_path / "a.csv").write_bytes(b"".join(export.encode(encoding) for export in exports))
    return tmp_path / "a.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "headers",
    [
        ["text,label\n"] * 3,
        ['"Why, in short?","Team"\n'] * 3,
        ["text,label\n", "\nText,Label\n", "TEXT, LABEL\n"],
        ["sep=,\ntext,label\n"] * 3,
        [f"Export of {month}\n\ntext,label\n" for month in ("May", "June", "July")],
        ["text,label\nOpen-Ended Response,Response\n"] * 3,
    ],
)
def test_joined_exports_are_one_table(headers, encoding, tmp_path):
    table = read_table(joined(tmp_path, *headers, encoding=encoding))
    assert [tuple(row.cells) for row in table.rows] == [*zip(TEXTS, LABELS, strict=True)]
    assert table.size == 6


@pytest.mark.parametrize("second", ["label,text,site", "text,label", "text,site,label,day"])
def test_a_header_with_other_columns_is_refused(second, tmp_path):
    (tmp_path / "a.csv").write_text(f"text,site,label\nlate,N,x\n{second}\nlost,y\n")
    with pytest.raises(HandfulError, match="row 3 is another header"):
        read_table(tmp_path / "a.csv")


def test_exports_without_a_final_line_break_can_be_joined(tmp_path):
    (tmp_path / "a.csv").write_bytes('text,label\nlate,"x"'.encode("utf-8-sig") * 3)
    assert [row.cells for row in read_table(tmp_path / "a.csv").rows] == [["late", "x"]] * 3


@pytest.mark.parametrize(
    ("ours", "cells"),
    [("prediction,confidence,source", "label,1.0,given"), ("batch,handful_row", "may,r1-0l")],
)
def test_a_header_that_an_earlier_release_took_for_a_row_is_skipped(ours, cells, tmp_path):
    content = f"text,label,{ours}\nlate,x,{cells}\n\ufefftext,label,{cells}\nlost,y,{cells}\n"
    (tmp_path / "a.csv").write_text(content, "utf-8")
    assert Reader().texts(tmp_path / "a.csv").texts == ["late", "lost"]


def test_a_column_that_was_added_to_joined_exports_hides_no_header(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,label\n1,late,x\nid,text,\n2,text,\n")
    sheet = Reader().labelled(tmp_path / "a.csv")
    assert (sheet.texts, plain(sheet.labels)) == (["late", "text"], ["x", None])


def test_one_column_skips_its_headers_and_fences_and_keeps_its_empty_answers(tmp_path):
    (tmp_path / "a.csv").write_text("```\ntext\none\n\ntext\ntwo\n```\n")
    (tmp_path / "a.txt").write_text("```\none\n\ntwo\n```\n")
    for name in ("a.csv", "a.txt"):
        sheet = Reader().texts(tmp_path / name)
        assert (sheet.texts, sheet.table.size) == (["one", "", "two"], 3)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_each_row_is_written_back_in_its_place(ending, handful, tmp_path):
    text = joined(tmp_path, "text,label\n", ",\ntext,label\n", " \n").read_text() + "oar mast,\n"
    rows, path = [*csv.reader(text.splitlines())], tmp_path / f"b.{ending}"
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if ending == "xlsx":
        book.save(path)
    else:
        path.write_text(text)
    for _ in range(2):
        assert "Wrote 7 rows" in handful("classify", path, "-o", path, *TINY).err
    if ending == "xlsx":
        after = [[c or "" for c in row] for row in openpyxl.load_workbook(path).active.values]
    else:
        after = [[*row, "", "", ""] for row in csv.reader(path.read_text().splitlines())]
    assert [row[0].strip() for row in after] == [row[0].strip() for row in rows]
    assert [row[2] for row in after[1:]] == [
        *LABELS[:2],
        "",
        "",
        *LABELS[2:4],
        "",
        *LABELS[4:],
        "boat",
    ]
    handful("classify", path, "-o", "copy.csv", *TINY)
    assert [row["text"] for row in read_csv(tmp_path / "copy.csv")] == [*TEXTS, "oar mast"]


@pytest.mark.parametrize("heading", ["text", "What did you think of it"])
def test_the_header_beside_an_unnamed_index_is_not_a_row(tmp_path, heading):
    lines = (f"{at},{text}\n" for at, text in enumerate(TEXTS))
    (tmp_path / "a.csv").write_text(f",{heading}\n" + "".join(lines))
    table = read_table(tmp_path / "a.csv")
    assert (table.columns[1], [row.cells[1] for row in table.rows]) == (heading, TEXTS)
