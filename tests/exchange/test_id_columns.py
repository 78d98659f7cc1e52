"""Which columns are taken for ids: to match rows, to name them, and to join an answer's rows."""

import pytest
from tiny import write_csv

from handful import Project
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.tables.exports import with_rows_joined
from handful.tables.reader import Reader

TEXTS = [f"The parcel with the number {at} has still not come" for at in range(6)]
OF_THE_ANSWER = ["ID", "ResponseId", "caseid", "Ticket No.", "record_number", "respondent"]
OF_OTHER_THINGS = ["customerId", "user.id", "Issue key", "Order number", "Our ref", "No"]
NOT_IDS = ["Phone number", "card no", "paid", "colour"]
NAMES = [*OF_THE_ANSWER, *OF_OTHER_THINGS, *NOT_IDS]


def first_origin(path, rows):
    return open_work(write_csv(path, rows), Request()).dataset.origin_of(0)


@pytest.mark.parametrize("name", NAMES)
def test_an_edited_text_is_the_same_row_beside_an_id(name, tmp_path):
    rows = [{name: f"T{at}", "text": text} for at, text in enumerate(TEXTS)]
    project = Project(tmp_path / "p.handful")
    project.add(rows)
    rows[2]["text"] += " (edited)"
    assert project.add(rows).new == (name in NOT_IDS)


@pytest.mark.parametrize("name", NAMES)
def test_a_rows_origin_names_its_id(name, tmp_path):
    origin = first_origin(tmp_path / "a.csv", [[name, "text"], ["T7", TEXTS[0]]])
    assert origin == ("a.csv, row 2" if name in NOT_IDS else "a.csv, row 2, id T7")


@pytest.mark.parametrize("name", NAMES)
def test_only_the_answers_own_id_joins_its_rows(name, tmp_path):
    rows = [[name, "text", "label"], ["T7", TEXTS[0], "late"], ["T7", TEXTS[0], "lost"]]
    sheet = with_rows_joined(Reader().labelled(write_csv(tmp_path / "a.csv", rows)))
    assert sheet.repeats == ({1: 0} if name in OF_THE_ANSWER else {})


def test_the_answers_own_id_is_preferred(tmp_path):
    rows = [["respondent", "store id", "id", "text"], ["R1", "S2", "T7", TEXTS[0]]]
    assert first_origin(tmp_path / "a.csv", rows) == "a.csv, row 2, id T7"


def test_a_column_of_replies_is_no_id(tmp_path):
    rows = [["response", "text"], ["We are sorry", TEXTS[0]]]
    assert first_origin(tmp_path / "a.csv", rows) == "a.csv, row 2"


def test_a_column_without_a_name_is_no_id(tmp_path):
    """pandas writes its index in such a column, and numbers each file's rows from 0."""
    project = Project(tmp_path / "p.handful")
    for name, texts in [("jan.csv", ["Too slow", "Lost keys"]), ("feb.csv", TEXTS[:2])]:
        rows = [["", "text", "label"], *([at, text, "late"] for at, text in enumerate(texts))]
        assert project.add(write_csv(tmp_path / name, rows)).new == 2
