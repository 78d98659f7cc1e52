import json
import re
import shutil
from dataclasses import replace

import pytest
from tiny import tiny_rows, write_jsonl

from handful.bench.cfsl.profiles import BERT, PROFILES, Background, Block, Profile, runs_of
from handful.bench.cfsl.published import DATASETS, SHOTS, published
from handful.bench.cfsl.report import Result, cfsl_tables

PAGES, NONE = [Background(3)], [Background(0)]


@pytest.fixture
def data(tmp_path, tiny_encoder, monkeypatch):
    for name in ("ag_news", "dbpedia14"):
        write_jsonl(tmp_path / "data" / name / "train.jsonl", *tiny_rows(8, len(name)))
        write_jsonl(tmp_path / "data" / name / "test.jsonl", *tiny_rows(5, 9))
    pages = [f"{word} topic " * 60 for word in ("old", "new", "this", "some")]
    write_jsonl(tmp_path / "data" / "wikipedia_pages" / "all.jsonl", pages, ["$a$", "b", "c", "d"])
    frozen = {"trained_layers": 0}
    blocks = [
        Block("2", tiny_encoder, {"epochs": 2}, backgrounds=PAGES, methods=["nce", "cat2vec"]),
        Block("4", tiny_encoder, frozen, [0], NONE),
        Block("5", tiny_encoder, frozen, backgrounds=PAGES),
        Block("sweep", tiny_encoder, frozen, backgrounds=[*NONE, *PAGES, Background(4)]),
        Block("default", tiny_encoder, backgrounds=NONE),
    ]
    monkeypatch.setitem(PROFILES, "two-core", Profile(blocks, mapped=blocks[0], draws=1))
    return tmp_path / "data"


def test_every_table_and_picture_is_made_and_made_again_without_the_data(handful, data, tmp_path):
    first, second = (handful("bench", "cfsl", data, "--pictures", "pictures") for _ in range(2))
    assert first.out.count("###") == 6
    assert re.search(r"\| cat2vec +\| 3 +\| [\d.]+ \(90\.2\) +\| [\d.]+ \(82\.5\)", first.out)
    assert re.search(r"^- \[\d\] trained_layers=0$", first.out, re.MULTILINE)
    assert "instant+names" in first.out
    assert (second.out, second.err) == (first.out, "")

    shutil.rmtree(data)
    assert handful("bench", "tables", "bench-results", "--pictures", "again").out == first.out
    drawn, again = (sorted((tmp_path / name).iterdir()) for name in ("pictures", "again"))
    assert [path.read_bytes()[1:4] for path in drawn] == [b"PNG"] * 3
    assert [path.read_bytes() for path in again] == [path.read_bytes() for path in drawn]


def test_a_frozen_encoder_reads_the_test_texts_once_for_all_losses(handful, data, texts_read):
    handful("bench", "cfsl", data, "--table", "5", "--dataset", "ag_news")
    assert texts_read.count(tiny_rows(5, 9)[0][0]) == 1


def test_the_dev_split_reads_no_test_text(handful, data, texts_read):
    ended = handful("bench", "cfsl", data, "--dataset", "ag_news", "--split", "dev")
    assert "on held-out training rows" in ended.out
    assert "(82.5)" not in ended.out  # The paper's figures are for the test rows.
    assert not {*tiny_rows(5, 9)[0]} & {*texts_read}


def test_table_6_meta_trains_on_chunks_of_the_pages(handful, data, monkeypatch):
    titles = [f"page {number}" for number in range(4)]
    pages = [" ".join(f"{title} {at}" for at in range(170)) for title in titles]
    write_jsonl(data / "wikipedia_pages" / "all.jsonl", pages, titles)
    episodes = {"ways": 2, "steps": 2, "validation_episodes": 2, "relation_units": 2}
    blocks = [Block("6", changes=episodes, backgrounds=[Background(4)])]
    monkeypatch.setitem(PROFILES, "two-core", replace(PROFILES["two-core"], blocks=blocks))
    ended = handful("bench", "cfsl", data, "--dataset", "ag_news", "--json")
    scores = {result["method"]: result["accuracy"] for result in json.loads(ended.out)}
    assert scores.keys() == {"protonet", "induction", "r2d2"}
    assert scores["r2d2"] > 0.8


def test_no_run_starts_after_the_time_is_up(handful, data):
    ended = handful("bench", "cfsl", data, "--table", "4", "--minutes", 0, "--json")
    assert json.loads(ended.out) == []
    assert "2 runs left" in ended.err


def result(method, accuracy, draw=0, changes="", pages=9, data="same"):
    return Result(
        "2", BERT, method, "ag_news", 5, pages, draw, accuracy, 1, "test", changes, None, data
    )


def leads(results):
    """Return the distinct figures in the table of Cat2Vec's leads."""
    table = cfsl_tables(results).partition("Cat2Vec's lead")[2]
    return set(re.findall(r"[+-]\d+\.\d(?: ± [\d.]+)?", table))


def test_a_lead_is_taken_only_over_the_support_sets_that_both_have():
    ours = [result("cat2vec", accuracy, draw) for draw, accuracy in enumerate([0.6, 0.8, 0])]
    assert leads([*ours, result("xent", 0.5, 0), result("xent", 0.5, 1)]) == {"+20.0 ± 127.1"}


def test_a_lead_is_given_over_each_rival_with_the_same_layers_pages_and_data_and_no_other():
    results = [
        result("cat2vec", 0.8, changes="negatives=5, trained_layers=2"),
        result("xent", 0.7, changes="trained_layers=2"),
        result("xent", 0.9, changes="score=distance, trained_layers=2"),
        result("xent", 0.5, changes="trained_layers=0"),
        result("xent", 0.4, changes="new_learning_rate=0.1, trained_layers=2", pages=20),
        result("xent", 0.3, changes="new_learning_rate=0.2, trained_layers=2", data="other"),
    ]
    assert leads(results) == {"+10.0", "-10.0"}


def test_a_lead_over_nce_is_given_only_with_the_same_settings():
    results = [
        result("cat2vec", 0.4),
        result("cat2vec", 0.7, changes="score=distance"),
        result("nce", 0.6, changes="score=distance"),
    ]
    assert leads(results) == {"+10.0", "+0.0"}  # The second is the silhouette's.


def test_the_paper_profile_has_a_run_for_every_published_cell():
    runs = [run for run in runs_of(PROFILES["paper"], DATASETS, 1) if run.table.isdigit()]
    assert len(runs) == 8 * 12 + 2 * 4 + 12 * 4 + 3 * 4
    assert all(published(r.table, r.encoder, r.method, r.dataset, r.shots) for r in runs)


@pytest.mark.parametrize("dataset", DATASETS)
def test_the_published_figures_bear_out_the_papers_claims(dataset):
    """They would not, if a figure were taken from the wrong row or column."""
    ours = [published("2", BERT, "cat2vec", dataset, shots) for shots in SHOTS]
    assert ours[0] < ours[1] < ours[2] < published("4", BERT, "xent", dataset, 0)
    for rival in ("xent", "distil", "nce"):
        theirs = [published("2", BERT, rival, dataset, shots) for shots in SHOTS]
        assert all(a > b for a, b in zip(ours, theirs, strict=True))
