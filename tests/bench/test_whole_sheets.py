"""The benchmarks of counts, findings and the workbench's loop, on a sheet that can be learned."""

import json

import pytest
from tiny import tiny_rows, write_jsonl

from handful.bench.whole_sheets import read_sheets


@pytest.fixture
def measure(handful, tiny_encoder, tmp_path):
    texts, labels = tiny_rows(400)
    (tmp_path / "sheets" / "one").mkdir(parents=True)

    def run(name, rows=940):
        write_jsonl(tmp_path / "sheets" / "one" / "dev.jsonl", texts[:rows], labels[:rows])
        options = "--split", "dev", "--draws", 1, "--encoder", tiny_encoder, "--json"
        return json.loads(handful("bench", name, "sheets", *options).out)[0]["figures"]

    return run


def test_two_sheets_in_one_folder_are_told_apart(tmp_path):
    paths = [write_jsonl(tmp_path / f"{name}.jsonl", *tiny_rows(2)) for name in "ab"]
    assert len({sheet.name for sheet in read_sheets(paths, "test")}) == 2


def test_counts_hold(measure):
    found = measure("counts")
    assert min(found["Hold"], found["Hold by group"], found["Hold with weights"]) > 90


def test_a_rise_is_found(measure):
    found = measure("findings")
    assert (found["Rise found"], found["False, other wording"]) == (100, 0)
    assert found["False, shuffled"] <= 20


def test_mixed_rows_teach_and_measure(measure, monkeypatch):
    monkeypatch.setattr("handful.bench.flow._HALF", 40)
    found = measure("flow", 460)
    assert min(found["Right after 100"], found["Hold after 200"], found["Hold on stopping"]) > 90
