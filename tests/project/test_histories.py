"""Random histories of a project, against a plain model of what the user meant."""

import tempfile
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from tiny import read_csv, write_csv

from handful import Project
from handful.project import edits
from handful.project.opening import load_project, open_project
from handful.project.request import Request

pytestmark = pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
IDS = st.integers(0, 11)
PICK = st.integers(0, 99)


def text_of(row):
    return "Too slow" if row % 3 == 0 else f"The parcel with the number {row} has not come yet"


class History(RuleBasedStateMachine):
    """`rows` maps each id to its label, and `stack` holds the states that undo goes back to."""

    @initialize(id_column=st.sampled_from([None, "id"]))
    def start(self, id_column):
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name, "p.handful"))
        self.rows, self.stack, self.files, self.made = {}, [], [], 0
        self.project.add([{"id": 0, "text": text_of(0)}], id_column=id_column, labels=["a", "b"])
        self.rows, self.labels = {0: None}, ["a", "b"]

    def teardown(self):
        self.folder.cleanup()

    def new_name(self):
        self.made += 1
        return f"name{self.made}"

    def path(self):
        return Path(self.folder.name, f"{self.new_name()}.csv")

    def change(self, act):
        """Only a change that is saved can be undone."""
        before, step = deepcopy((self.rows, self.labels)), load_project(self.project.path).step
        act()
        if load_project(self.project.path).step != step:
            self.stack.append(before)

    @rule(ids=st.lists(IDS, min_size=1, max_size=6, unique=True), pick=PICK)
    def add_export(self, ids, pick):
        typed = {at: self.labels[pick % len(self.labels)] for at in ids[:1] if at not in self.rows}
        rows = [[at, text_of(at), typed.get(at, "")] for at in ids]
        write_csv(path := self.path(), [["id", "text", "label"], *rows])
        self.change(lambda: self.project.add(path))
        self.rows |= {at: typed.get(at) for at in ids if at not in self.rows}
        self.files.append(path)
        self.check()

    @precondition(lambda self: self.files)
    @rule(pick=PICK, order=st.randoms(use_true_random=False))
    def add_again_reordered_and_renamed(self, pick, order):
        rows = read_csv(self.files[pick % len(self.files)])
        order.shuffle(rows)
        write_csv(path := self.path(), [[*rows[0]], *(row.values() for row in rows)])
        self.change(lambda: self.project.add(path))
        self.check()

    @rule(row=PICK, pick=PICK)
    def label_on_the_page(self, row, pick):
        place, label = row % len(self.rows), [*self.labels, None][pick % (len(self.labels) + 1)]

        def act():
            work = open_project(project := load_project(self.project.path), Request())
            (now,) = work.snapshots
            with project.changing("a label", now.question.id):
                edits.set_labels(project, now, {now.view.keys[place]: label and [label]})

        self.change(act)
        self.rows[[*self.rows][place]] = label
        self.check()

    @rule(row=PICK, pick=PICK, renames=st.booleans(), order=st.randoms(use_true_random=False))
    def export_type_and_add_again(self, row, pick, renames, order):
        self.project.export(path := self.path())
        rows, label = read_csv(path), self.labels[pick % len(self.labels)]
        rows[row % len(rows)]["label"], typed = label, int(rows[row % len(rows)]["id"])
        if renames:  # while the sheet is out
            self.rename(pick)
            label = self.labels[pick % len(self.labels)]
        order.shuffle(rows)
        write_csv(path, [[*rows[0]], *(own.values() for own in rows)])
        self.change(lambda: self.project.add(path))
        self.rows[typed] = label
        self.files.append(path)
        self.check()

    @rule(pick=PICK)
    def rename(self, pick):
        old, new = self.labels[pick % len(self.labels)], self.new_name()
        self.change(lambda: self.project.rename(old, new))
        self.labels[self.labels.index(old)] = new
        self.relabel(old, new)

    @precondition(lambda self: len(self.labels) > 1)
    @rule(pick=PICK, deletes=st.booleans())
    def merge_or_delete(self, pick, deletes):
        old, new = (self.labels[(pick + at) % len(self.labels)] for at in (0, 1))
        self.change(lambda: self.project.delete(old) if deletes else self.project.merge(old, new))
        self.labels.remove(old)
        self.relabel(old, None if deletes else new)

    @rule(pick=PICK, stays=st.booleans())
    def split(self, pick, stays):
        old = self.labels[pick % len(self.labels)]
        parts = [old if stays else self.new_name(), self.new_name()]
        self.change(lambda: self.project.split(old, parts))
        self.labels = [label for label in self.labels if label != old] + parts
        self.relabel(old, None)

    @precondition(lambda self: self.stack)
    @rule()
    def undo(self):
        self.project.undo()
        self.rows, self.labels = self.stack.pop()
        self.files = []  # a sheet that was undone would count again
        self.check()

    def relabel(self, old, new):
        self.rows = {at: new if label == old else label for at, label in self.rows.items()}
        self.check()

    def check(self):
        rows = Project(self.project.path).export()
        assert [(int(row["id"]), row["label"]) for row in rows] == [*self.rows.items()]
        assert {line.label for line in self.project.codebook()} == {*self.labels}


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=40, stateful_step_count=16)
