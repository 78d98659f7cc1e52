import json
from dataclasses import replace

import pytest
from tiny import tiny_rows, write_jsonl

from handful.bench.cfsl.profiles import BERT, PROFILES, Background, runs_of
from handful.bench.cfsl.published import DATASETS, published


@pytest.fixture
def data(tmp_path, tiny_encoder, monkeypatch):
    for name in ("ag_news", "dbpedia14"):
        write_jsonl(tmp_path / "data" / name / "train.jsonl", *tiny_rows(8, len(name)))
        write_jsonl(tmp_path / "data" / name / "test.jsonl", *tiny_rows(5, 9))
    pages = [f"{word} topic " * 60 for word in ("old", "new", "this", "some")]
    write_jsonl(tmp_path / "data" / "wikipedia_pages" / "all.jsonl", pages, ["$a$", "b", "c", "d"])
    small = replace(
        PROFILES["two-core"],
        transformer=tiny_encoder,
        background=Background(3),
        table_5_background=Background(2),
        sweep=[Background(0), Background(4)],
        bert_datasets=(),
    )
    monkeypatch.setitem(PROFILES, "two-core", small)
    return tmp_path / "data"


def test_every_table_and_picture_is_made_and_a_second_run_resumes(
    handful, data, tiny_encoder, tmp_path
):
    methods = ["--method", "xent", "--method", "cat2vec", "--encoder", tiny_encoder]
    command = ["bench", "cfsl", data, *methods, "--pictures", "pictures"]
    first, second = handful(*command), handful(*command)
    assert first.out.count("###") == 4
    assert "(82.5)" in first.out
    assert (second.out, second.err) == (first.out, "")
    pictures = sorted((tmp_path / "pictures").iterdir())
    assert [path.read_bytes()[1:4] for path in pictures] == [b"PNG"] * 3


def test_table_6_meta_trains_on_chunks_of_the_pages(handful, data, monkeypatch):
    titles = [f"page {number}" for number in range(4)]
    pages = [" ".join(f"{title} {at}" for at in range(170)) for title in titles]
    write_jsonl(data / "wikipedia_pages" / "all.jsonl", pages, titles)
    episodes = {"ways": 2, "steps": 2, "validation_episodes": 2, "relation_units": 2}
    small = replace(PROFILES["two-core"], background=Background(4), episodes=episodes)
    monkeypatch.setitem(PROFILES, "two-core", small)
    ended = handful("bench", "cfsl", data, "--table", "6", "--dataset", "ag_news", "--json")
    scores = {result["method"]: result["accuracy"] for result in json.loads(ended.out)}
    assert scores.keys() == {"protonet", "induction", "r2d2"}
    assert scores["r2d2"] > 0.8


def test_no_run_starts_after_the_time_is_up(handful, data):
    ended = handful("bench", "cfsl", data, "--table", "4", "--minutes", 0, "--json")
    assert json.loads(ended.out) == []
    assert "4 runs left" in ended.err


def test_the_paper_profile_has_a_run_for_every_published_cell():
    runs = [run for run in runs_of(PROFILES["paper"], DATASETS, 1) if run.table != "sweep"]
    assert len(runs) == 8 * 12 + 2 * 4 + 12 * 4 + 3 * 4
    assert all(published(r.table, r.encoder, r.method, r.dataset, r.shots) for r in runs)
    assert published("2", BERT, "nce", "dbpedia14", 5) == 85.59
