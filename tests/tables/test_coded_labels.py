"""Labels that a file stores as numbers, or as a tick in a column of their own."""

import datetime
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from tiny import plain, tiny_rows, write_csv

from handful import HandfulError
from handful.core.answers import Answer, AnswerKind
from handful.tables.files import read_table
from handful.tables.reader import Reader
from handful.tables.writing import write_table

TINY = ["--encoder", Path(__file__).parents[1] / "storage" / "models" / "v1-instant"]
NAMES = ["boat", "fruit", "metal"]
CLASSES = {"names": NAMES, "_type": "ClassLabel"}
SEVERAL = AnswerKind.SEVERAL


def parquet(path, labels, feature=CLASSES, texts=None):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    texts = texts or [f"text {at}" for at in range(len(labels))]
    pq.write_table(pa.table({"text": texts, "label": labels}, metadata=metadata), path)
    return path


def test_class_numbers_are_read_as_their_names(tmp_path):
    path = parquet(tmp_path / "a.parquet", [2, 0, -1, None])
    assert plain(Reader().labelled(path).labels) == ["metal", "boat", None, None]


@pytest.mark.parametrize(
    "feature", [[CLASSES], *({"feature": CLASSES, "_type": kind} for kind in ("Sequence", "List"))]
)
def test_lists_of_class_numbers_are_read_as_several_labels(feature, tmp_path):
    path = parquet(tmp_path / "a.parquet", [[0, 2], [], [-1], None], feature)
    labels = Reader(kind=SEVERAL).labelled(path).labels
    assert plain(labels, SEVERAL) == [("boat", "metal"), (), None, None]


def test_a_codebook_of_the_class_numbers_still_names_them(tmp_path):
    reader = Reader(codes={"0": "Ships", "2": "Ore"})
    assert plain(reader.labelled(parquet(tmp_path / "a.parquet", [2, 0])).labels) == [
        "Ore",
        "Ships",
    ]


def test_class_numbers_are_written_back_as_numbers(handful, tmp_path):
    texts, labels = tiny_rows(2)
    numbers = [*map(NAMES.index, labels), -1]
    path = parquet(tmp_path / "a.parquet", numbers, texts=[*texts, "oar mast"])
    for _ in range(2):
        assert handful("classify", path, "-o", path, *TINY).status == 0
    after = pq.read_table(path).to_pydict()
    assert (after["label"], after["prediction"]) == (numbers, [*labels, "boat"])


@pytest.mark.parametrize(
    ("kind", "answer", "numbers"),
    [(AnswerKind.ONE, ["new"], [1, 3, -1]), (SEVERAL, ["new", "boat"], [[1], [3, 0], None])],
)
def test_a_new_label_gets_the_next_number(kind, answer, numbers, tmp_path):
    sheet = Reader(kind=kind).labelled(parquet(tmp_path / "a.parquet", [1, -1, -1]))
    table = sheet.relabelled({1: Answer.of(answer)}, kind).table
    write_table(table, path := tmp_path / "b.parquet", "parquet")
    assert pq.read_table(path)["label"].to_pylist() == numbers
    assert Reader(kind=kind).labelled(path).labels[1] == Answer.of(answer)


def ticks(tmp_path, *rows):
    path = write_csv(tmp_path / "a.csv", [["text", *NAMES], *(["t", *row] for row in rows)])
    return plain(Reader(label_columns=NAMES, kind=SEVERAL).labelled(path).labels, SEVERAL)


@pytest.mark.parametrize(
    ("yes", "no", "neither"),
    [
        ("Yes", "No", "N/A"),
        ("Checked", "Unchecked", ""),
        ("Selected", "Not selected", "Not displayed"),
        ("quoted", "not quoted", "-77"),
        ("1.0", "0.0", "NaN"),
        ("WAHR", "FALSCH", "k.A."),
        ("Oui", "Non", "-"),
        ("Sí", "No", "NA"),
        ("да", "нет", ""),
        ("是", "否", ""),
        ("✔\ufe0f", "✗", "?"),
        ("○", "×", ""),
        ("☑", "☐", ""),
    ],
)
def test_the_usual_marks_for_a_box_are_understood(yes, no, neither, tmp_path):
    answers = ticks(tmp_path, [yes, no, yes], [no] * 3, [neither] * 3, [neither, yes, no])
    assert answers == [("boat", "metal"), (), None, ("fruit",)]


def test_a_box_may_be_ticked_by_repeating_its_heading(tmp_path):
    rows = [["boat", "fruit", "0"], ["0", "0", "0"], ["boat", "", ""], ["", "Fruit", "metal"]]
    assert ticks(tmp_path, *rows) == [("boat", "fruit"), (), ("boat",), ("fruit", "metal")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["yes", "no", "no"], ["no", "maybe", "no"]], 'row 3: .* "maybe" could mean either'),
        ([["1", "2", "2"], ["2", "1", "2"]], 'row 2: .* "2" could mean either'),
    ],
)
def test_a_mark_that_could_mean_either_is_refused(rows, message, tmp_path):
    with pytest.raises(HandfulError, match=message):
        ticks(tmp_path, *rows)


def test_columns_of_codes_are_still_pooled(tmp_path):
    assert ticks(tmp_path, ["1", "2", ""], ["1", "", ""]) == [("1", "2"), ("1",)]


NOON = datetime.datetime(2024, 1, 15, 12)
STATA = (NOON - datetime.datetime(1960, 1, 1)).total_seconds()
SPSS = (NOON - datetime.datetime(1582, 10, 14)).total_seconds()


@pytest.mark.parametrize(
    ("display_format", "number", "cell"),
    [
        ("%tc", 1000 * STATA, NOON),
        ("%tcDDmonCCYY_HH:MM", 1000 * STATA, NOON),
        ("%tcHH:MM:SS", 1000 * 3600, datetime.time(1)),
        ("%-tdCCYY-NN-DD", STATA // 86400, NOON.date()),
        ("%tw", 64 * 52 + 2, NOON.date()),
        ("%tmMon_CCYY", 64 * 12, "2024-01"),
        ("%tq", 64 * 4 + 2, "2024-Q3"),
        ("%th", 64 * 2 + 1, "2024-H2"),
        ("%ty", 2024, 2024),
        ("%9.0g", 768, 768),
        ("DATETIME17", SPSS, NOON),
        ("EDATE8", SPSS, NOON.date()),
        ("MOYR8", SPSS, "2024-01"),
        ("QYR8", SPSS, "2024-Q1"),
        ("WKYR10", SPSS, NOON.date()),
        ("TIME8", 3600, datetime.time(1)),
        ("F8.2", 2.5, 2.5),
    ],
)
def test_stata_and_spss_dates_are_read_by_their_display_format(
    display_format, number, cell, tmp_path
):
    write = pyreadstat.write_dta if "%" in display_format else pyreadstat.write_sav
    frame = pd.DataFrame({"day": [float(number), None]})
    write(frame, tmp_path / "a", variable_format={"day": display_format})
    assert [row.cells[0] for row in read_table(tmp_path / "a").rows] == [cell, None]


@pytest.mark.parametrize(
    ("ending", "codes", "option"),
    [("sav", [98, 99], "missing_ranges"), ("dta", ["a", "b"], "missing_user_values")],
)
def test_a_missing_code_keeps_its_value_label_but_teaches_nothing(ending, codes, option, tmp_path):
    frame = pd.DataFrame({"text": [*"abc"], "label": [1, *codes], "site": [1, *codes]})
    names = {name: {1: "North", codes[0]: "Refused"} for name in ("label", "site")}
    write, missing = getattr(pyreadstat, f"write_{ending}"), dict.fromkeys(names, codes)
    write(frame, tmp_path / "a", variable_value_labels=names, **{option: missing})
    sheet = Reader().labelled(tmp_path / "a")
    assert [row.cells[2] for row in sheet.table.rows] == ["North", "Refused", None]
    assert plain(sheet.labels) == ["North", None, None]
