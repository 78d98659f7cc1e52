"""Labels stay with their rows, whatever happens to the file or to the store."""

import os
import sqlite3
from contextlib import closing

import pytest
from tiny import write_csv

from handful import HandfulError
from handful.core.embedded import embed_uncached
from handful.storage.label_store import LabelStore, NotSaved
from handful.workflow.options import FitOptions
from handful.workflow.workbench.labelling import Layout
from handful.workflow.workbench.workbench import Workbench

ROWS = [["zinc iron", "tin", ""], ["oar sail", "keel", ""], ["pear plum", "melon", "fruit"]]


@pytest.fixture
def bench(tiny_encoder, tmp_path):
    write_csv(tmp_path / "a.csv", [["text", "note", "label"], *ROWS])
    with closing(Workbench(FitOptions(encoder=tiny_encoder), embed_uncached)) as opened:
        opened.open(tmp_path / "a.csv")
        yield opened


def label(bench, place, *names, request=""):
    bench.change(lambda own: own.labelled({own.keys[place]: names}), "a label", request)


def answers(bench):
    return dict(zip(bench.labelling.texts, bench.labelling.answers, strict=True))


def test_labels_follow_their_rows_and_conflicts_are_shown(bench):
    label(bench, 0, "metal")
    label(bench, 1, "boat")
    label(bench, 2, "food")
    write_csv(
        bench.path, [["Category", "text"], ["", "new"], ["ship", "oar sail"], ["", "zinc iron"]]
    )
    bench.follow_file()
    assert answers(bench) == {"new": None, "oar sail": ("boat",), "zinc iron": ("metal",)}
    changed, gone = bench.labelling.conflicts()
    assert (changed.in_file, gone.text, gone.place) == (("ship",), "pear plum", None)
    bench.change(lambda own: own.settled(changed.key, keep=False), "settling")
    assert (answers(bench)["oar sail"], bench.labelling.conflicts()) == (("ship",), [gone])


def test_labels_stay_when_the_columns_change_and_change_back(bench):
    label(bench, 0, "metal")
    bench.lay_out(Layout(text_columns=("text", "note")))
    assert answers(bench)["zinc iron\ntin"] == ("metal",)
    bench.undo()
    bench.lay_out(Layout(label_columns=("mood",)))
    assert {*answers(bench).values()} == {None}
    bench.lay_out(Layout(label_columns=("label",)))
    assert answers(bench)["zinc iron"] == ("metal",)


def test_deleting_a_label_of_the_file_can_be_undone(bench):
    bench.change(lambda own: own.renamed("fruit", None), "deleting")
    assert (bench.labelling.labels, bench.labelling.filled_in().labels) == ({}, [None] * 3)
    bench.undo()
    assert answers(bench)["pear plum"] == ("fruit",)


def test_a_change_that_is_sent_twice_is_made_once(bench):
    label(bench, 0, "metal", request="one")
    label(bench, 0, "boat")
    label(bench, 0, "metal", request="one")
    assert answers(bench)["zinc iron"] == ("boat",)


def test_a_full_disk_is_said_and_changes_nothing(bench):
    label(bench, 0, "metal")
    bench.store._database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(NotSaved, match="disk has room"):
        bench.change(lambda own: own.described({"boat": "long " * 5000}), "describing")
    assert [*bench.labelling.labels] == ["metal", "fruit"]


def test_a_store_is_refused_while_it_is_open_or_if_it_is_newer(bench):
    label(bench, 0, "metal")
    with pytest.raises(HandfulError, match="another workbench"):
        LabelStore(path := bench.store.path)
    bench.close()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(HandfulError, match="Upgrade Handful"):
        LabelStore(path)


def test_another_tabs_label_is_not_replaced_unasked(bench):
    label(bench, 0, "metal")
    with pytest.raises(HandfulError, match="another tab"):
        bench.labelling.labelled({bench.labelling.keys[0]: ["boat"]}, first=True)


def test_an_audit_does_not_speak_for_rows_that_came_later(bench):
    bench.change(lambda own: own.audited(1), "drawing")
    write_csv(bench.path, [["text", "note", "label"], *ROWS[::-1]])
    os.utime(bench.path, (1, 1))
    bench.follow_file()
    assert len(bench.labelling.audit.sample) == 1
    write_csv(bench.path, [["text", "note", "label"], *ROWS, ["new", "", ""]])
    bench.follow_file()
    assert (bench.labelling.is_audit_stale, bench.labelling.audit.sample) == (True, ())


def test_a_refused_choice_or_file_costs_no_label(bench, tmp_path):
    bench.lay_out(Layout(multi_label=True))
    label(bench, 0, "metal", "boat")
    with pytest.raises(HandfulError, match="several labels"):
        bench.lay_out(Layout())
    bench.lay_out(Layout(label_columns=("text",), multi_label=True))
    assert "both the text and the label" in bench.problem
    bench.undo()
    (tmp_path / "b.pdf").write_text("%PDF")
    with pytest.raises(HandfulError, match="not a table"):
        bench.open(tmp_path / "b.pdf")
    assert (bench.problem, answers(bench)["zinc iron"]) == ("", ("metal", "boat"))
