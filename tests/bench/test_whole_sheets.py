"""The benchmarks that take whole sheets, on small ones that can be learned."""

import json

import pytest
from tiny import tiny_rows, write_jsonl

from handful.bench.whole_sheets import example_splits, read_sheets


@pytest.fixture
def measure(handful, tiny_encoder, tmp_path):
    texts, labels = tiny_rows(400)
    (tmp_path / "sheets" / "one").mkdir(parents=True)

    def run(name, rows=940):
        write_jsonl(tmp_path / "sheets" / "one" / "dev.jsonl", texts[:rows], labels[:rows])
        options = "--split", "dev", "--draws", 1, "--encoder", tiny_encoder, "--json"
        return json.loads(handful("bench", name, "sheets", *options).out)[0]["figures"]

    return run


@pytest.mark.parametrize("as_folders", [False, True])
def test_sheets_whose_folders_have_one_name_are_told_apart(as_folders, tmp_path):
    folders = [tmp_path / name for name in "ab"]
    files = [write_jsonl(folder / "one" / "test.jsonl", *tiny_rows(2)) for folder in folders]
    sheets = read_sheets(folders if as_folders else files, "test")
    assert len({sheet.name for sheet in sheets}) == 2


def test_every_draw_has_all_its_examples_and_none_of_them_is_scored():
    rows = list(range(5))
    assert list(example_splits(rows, 2, 3)) == [([0, 1], [2, 3, 4]), ([2, 3], [0, 1, 4])]
    assert list(example_splits(rows, 0, 3)) == [([], rows)]


def test_corrections_are_scored_only_on_the_same_sheets_test_file(handful, tmp_path):
    dev_file = write_jsonl(tmp_path / "sheets" / "one" / "dev.jsonl", *tiny_rows(4))
    write_jsonl(tmp_path / "sheets" / "two" / "test.jsonl", *tiny_rows(4, 1))
    assert "holds no sheet" in handful("bench", "corrections", dev_file, "--start", 6).err
    assert "test.jsonl does not exist" in handful("bench", "corrections", "sheets").err


@pytest.mark.parametrize(
    ("name", "message"),
    [("counts", "only 12 rows"), ("flow", "too small"), ("tones", "labels, text, tones")],
)
def test_a_sheet_that_does_not_suit_a_benchmark_is_refused(name, message, handful, tmp_path):
    write_jsonl(tmp_path / "sheets" / "one" / "test.jsonl", *tiny_rows(4))
    ended = handful("bench", name, "sheets")
    assert (ended.status, message in ended.err) == (2, True)


def test_the_intervals_of_counts_hold(measure):
    figures = measure("counts")
    assert min(figures["Hold"], figures["Hold by group"], figures["Hold with weights"]) > 90


def test_a_rise_is_found(measure):
    figures = measure("findings")
    assert (figures["Rise found"], figures["False, other wording"]) == (100, 0)
    assert figures["False, shuffled"] <= 20


def test_mixed_rows_teach_and_measure(measure, monkeypatch):
    monkeypatch.setattr("handful.bench.flow._HALF", 40)
    figures = measure("flow", 460)
    assert (
        min(figures["Right after 100"], figures["Hold after 200"], figures["Hold on stopping"]) > 90
    )
