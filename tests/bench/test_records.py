import re
from pathlib import Path

import pytest

from handful import HandfulWarning
from handful.bench.records import Records, read_records
from handful.learning.options import FitOptions

SAVED = Path(__file__).parents[2] / "docs" / "paper-results"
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


def test_of_a_run_that_was_repeated_on_other_data_only_the_last_is_read(tmp_path):
    records = Records(tmp_path, "cfsl")
    records.result("", FITTING, {"draw": 0, "data": "few rows"}, lambda: {"accuracy": 0.5})
    records.result("", FITTING, {"draw": 0, "data": "all rows"}, lambda: {"accuracy": 0.7})
    with pytest.warns(HandfulWarning, match="Left out 1 run"):
        assert [r.figures["accuracy"] for r in read_records(tmp_path, "cfsl")] == [0.7]


def test_the_saved_runs_make_narrow_tables_with_the_figures_in_the_docs(run):
    tables = run("bench", "tables", SAVED).out
    assert max(map(len, tables.splitlines())) <= 120
    assert not re.search(r"[0-9a-f]{8}", tables)
    assert {*re.findall(r"\[\d+\]", tables)} == {*re.findall(r"- (\[\d+\]) \w+=", tables)}
    for lead in ("+17.9 ± 9.6", "+13.2 ± 7.0", "+1.8 ± 0.6", "-1.7 ± 2.3", "+22.0 ± 15.3"):
        assert lead in tables
    # On FewRel this gain was measured with two trained layers, which its row must show.
    (number,) = re.findall(r"\| protonet\+de \[(\d)\] +\| protonet .* -0\.4 ± 0\.2", tables)
    assert f"- [{number}] steps=500, trained_layers=2" in tables


def test_a_folder_without_results_is_refused(handful, tmp_path):
    ended = handful("bench", "tables", tmp_path)
    assert (ended.status, "holds no result" in ended.err) == (2, True)
