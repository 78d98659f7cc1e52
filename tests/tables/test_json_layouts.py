"""Rows are found wherever an API puts them."""

import json
from pathlib import Path

import pytest
from tiny import plain

from handful import HandfulError
from handful.tables.files import read_table
from handful.tables.reader import Reader
from handful.tables.table import Hints
from handful.tables.writing import write_table

MODEL = Path(__file__).parents[1] / "storage" / "models" / "v1-instant"
TEXTS = ["oar keel mast", "pear plum pear", "zinc tin zinc"]
ROWS = [{"id": at, "text": text} for at, text in enumerate(TEXTS)]
USERS = [{"id": at, "name": "Kim Lee", "role": "agent"} for at in range(9)]
PAGES = [{"page": 1, "results": ROWS[:2]}, {"page": 2, "results": ROWS[2:]}]
DOCUMENTS = {
    "two levels": {"result": {"title": "Boats", "reviews": ROWS}},
    "graphql edges": {
        "data": {"shop": {"reviews": {"edges": [{"cursor": "x", "node": r} for r in ROWS]}}},
        "extensions": {"cost": 3},
    },
    "graphql nodes": {"data": {"reviews": {"nodes": ROWS, "pageInfo": {"hasNextPage": False}}}},
    "elasticsearch": {
        "took": 3,
        "hits": {"total": {"value": 3}, "hits": [{"_id": "a", "_source": r} for r in ROWS]},
    },
    "solr": {"responseHeader": {"status": 0}, "response": {"numFound": 3, "docs": ROWS}},
    "json api": {"data": [{"type": "review", "attributes": r} for r in ROWS], "included": USERS},
    "side lists": {"users": USERS, "tickets": ROWS},
    "status message": {"message": "All is well", "payload": {"items": ROWS}, "errors": []},
    "keyed by id": {"reviews": {f"k{row['id']}": row for row in ROWS}},
    "columns": {"result": {"id": [0, 1, 2], "text": TEXTS}},
    "cells": {"range": "A1:B4", "values": [["id", "text"], *([*r.values()] for r in ROWS)]},
    "query": {"columns": [{"name": "id"}, {"name": "text"}], "rows": [[*r.values()] for r in ROWS]},
    "strings": {"count": 3, "comments": TEXTS},
    "pages": PAGES,
    "bare pages": [ROWS[:2], ROWS[2:]],
    "parents": {"shops": [{"shop": "A", "reviews": ROWS[:1]}, {"shop": "B", "reviews": ROWS[1:]}]},
    "parents by name": {"A": {"reviews": ROWS[:1]}, "B": {"reviews": ROWS[1:]}},
    "with replies": {"data": {"posts": [{**row, "replies": ROWS * 2} for row in ROWS]}},
}


def saved(tmp_path, document):
    (tmp_path / "a.json").write_text(json.dumps(document))
    return tmp_path / "a.json"


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_row_is_found(name, tmp_path):
    assert Reader().texts(saved(tmp_path, DOCUMENTS[name])).texts == TEXTS


def test_json_lines_may_hold_a_page_of_rows_on_each_line(tmp_path):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, PAGES)))
    table = read_table(tmp_path / "a.jsonl")
    assert table.columns == ["page", "id", "text"]
    assert [*table.rows][2] == (3, [2, 2, TEXTS[2]])


def test_a_deep_row_is_taken_out_of_its_envelope(tmp_path):
    assert read_table(saved(tmp_path, DOCUMENTS["elasticsearch"])).columns == ["_id", "id", "text"]


def test_a_conversation_or_a_named_path_stays_one_row(tmp_path):
    turns = [{"role": "user", "content": text} for text in TEXTS]
    assert read_table(saved(tmp_path, [{"id": 1, "chat": turns}])).size == 1
    assert len(Reader(["results.text"]).texts(saved(tmp_path, PAGES)).texts) == 2


def test_the_user_can_choose_another_list(tmp_path):
    path = saved(tmp_path, {"data": {"count": 3, "tickets": ROWS, "users": USERS}})
    assert read_table(path, Hints(sheet="data.users")).size == len(USERS)
    assert Reader(["name"]).texts(path).texts[0] == "Kim Lee"
    with pytest.raises(HandfulError, match=r"found: data\.tickets, data\.users"):
        read_table(path, Hints(sheet="people"))


def test_the_names_of_parts_do_not_replace_the_rows_own_labels(tmp_path):
    parts = {"train": [{"text": "a", "label": "x"}], "test": [{"text": "b", "label": "y"}]}
    assert plain(Reader().labelled(saved(tmp_path, parts)).labels) == ["x", "y"]


def test_writing_rows_of_cells_in_place_keeps_what_surrounds_them(tmp_path):
    path = saved(tmp_path, DOCUMENTS["cells"])
    write_table(read_table(path), path, "json")
    assert json.loads(path.read_text()) == {"range": "A1:B4", "values": ROWS}


@pytest.mark.parametrize(
    "document",
    [
        {"shops": [{"shop": "A", "reviews": ROWS}, {"shop": "B", "reviews": []}]},
        DOCUMENTS["query"] | {"users": USERS},
        [["Export of March"], *DOCUMENTS["cells"]["values"]],
    ],
)
def test_a_file_with_values_that_are_in_no_row_is_not_written_over(document, tmp_path):
    path = saved(tmp_path, document)
    with pytest.raises(HandfulError, match="belong to no row"):
        write_table(read_table(path), path, "json")
    assert json.loads(path.read_text()) == document
    write_table(read_table(path), tmp_path / "copy.json", "json")
    assert Reader().texts(tmp_path / "copy.json").texts == TEXTS


def test_writing_in_place_keeps_what_surrounds_the_rows(handful, tmp_path):
    path = saved(tmp_path, {"data": {"count": 3, "tickets": ROWS, "users": USERS}})
    for output in (path, path, tmp_path / "copy.json"):
        assert handful("predict", MODEL, path, "-o", output).status == 0
    data = json.loads(path.read_text())["data"]
    assert (data["count"], data["users"]) == (3, USERS)
    assert [row["prediction"] for row in data["tickets"]] == ["boat", "fruit", "metal"]
    assert len(json.loads((tmp_path / "copy.json").read_text())) == 3
