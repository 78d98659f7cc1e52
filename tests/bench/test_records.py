import pytest

from handful.bench.records import Records, read_records
from handful.learning.options import FitOptions

FITTING = FitOptions("xent", "bilstm", {"epochs": "3"}, preset="paper", word_vectors="/a/b.vec")


def not_again():
    pytest.fail("a saved result was measured again")


def test_a_record_holds_every_setting_and_no_folder(tmp_path):
    Records(tmp_path, "cfsl").result("", FITTING, {"draw": 0}, lambda: {"accuracy": 0.5})
    (record,) = read_records(tmp_path, "cfsl")
    assert (record.recipe.changes, record.recipe.word_vectors) == ({"epochs": 3}, "b.vec")
    assert (record.recipe.settings["pooling"], record.figures) == ("mean", {"accuracy": 0.5})


def test_a_kill_in_the_middle_of_a_write_loses_only_that_result(tmp_path):
    records = Records(tmp_path, "cfsl")
    for draw in (0, 1):
        records.result("", FITTING, {"draw": draw}, lambda: {"accuracy": 0.5})
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    records.result("", FITTING, {"draw": 0}, not_again)
    records.result("", FITTING, {"draw": 1}, lambda: {"accuracy": 0.7})
    assert [r.figures["accuracy"] for r in read_records(tmp_path, "cfsl")] == [0.5, 0.7]


def test_a_folder_without_results_is_refused(handful, tmp_path):
    ended = handful("bench", "tables", tmp_path)
    assert (ended.status, "holds no result" in ended.err) == (2, True)
