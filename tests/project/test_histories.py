"""Random histories of a project, against a plain model of what the user meant."""

import os
import tempfile
from copy import deepcopy
from itertools import chain, count, islice
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from tiny import WORDS, read_csv, write_csv

from handful import HandfulError, Project
from handful.core.answers import Answer
from handful.exchange.opening import load_project, open_project
from handful.exchange.request import Request
from handful.project import edits

pytestmark = pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
IDS = st.integers(0, 11)
PICK = st.integers(0, 99)


def text_of(row):
    goods = [*chain(*WORDS.values())][row]
    return "Too slow" if row % 3 == 0 else f"The parcel of {goods} has not come yet"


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

    def file(self, name):
        return Path(self.folder.name, name)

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
            (dataset,) = work.datasets
            with project.changing("a label", dataset.question.id):
                edits.set_labels(
                    project, dataset, {dataset.view.keys[place]: label and Answer((label,))}
                )

        self.change(act)
        self.rows[[*self.rows][place]] = label
        self.check()

    @rule(row=PICK, pick=PICK, renames=st.booleans(), order=st.randoms(use_true_random=False))
    def export_type_and_add_again(self, row, pick, renames, order):
        self.project.export(path := self.path())
        rows, label = read_csv(path), self.labels[pick % len(self.labels)]
        rows[row % len(rows)]["label"], typed = label, int(rows[row % len(rows)]["id"])
        if renames:  # The label is renamed while the sheet is being filled in.
            self.rename(pick)
            label = self.labels[pick % len(self.labels)]
        order.shuffle(rows)
        write_csv(path, [[*rows[0]], *(each.values() for each in rows)])
        self.change(lambda: self.project.add(path))
        self.rows[typed] = label
        self.files.append(path)
        self.check()

    @rule(row=PICK, pick=PICK, order=st.randoms(use_true_random=False))
    def another_user_corrects_a_sorted_copy(self, row, pick, order):
        """They type over a prediction, and refresh the sheet in a state folder of their each."""
        rows, label = self.project.export(), self.labels[pick % len(self.labels)]
        waiting = [each for each in rows if not each["label"]]
        taught = {each["text"] for each in rows if each["label"]}
        if not waiting or len(self.labels) < 2 or len(taught) == 1:
            return
        self.change(lambda: self.project.classify(self.file("out.csv"), encoder=self.encoder))
        rows = read_csv(self.file("out.csv"))
        typed = next(each for each in rows if each["id"] == str(waiting[row % len(waiting)]["id"]))
        is_changed, typed["prediction"] = typed["prediction"] != label, label
        order.shuffle(rows)
        write_csv(path := self.path(), [[*rows[0]], *(each.values() for each in rows)])
        with mock.patch.dict(os.environ, XDG_STATE_HOME=str(self.file("theirs"))):
            if is_changed:
                with pytest.raises(HandfulError, match="changed in 1 row"):
                    self.project.add(path)
            self.change(lambda: self.project.add(path, keep_corrections=True))
        self.rows |= {int(typed["id"]): label} if is_changed else {}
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
        self.files = []  # A sheet that was undone would count again if it were added.
        self.check()

    def relabel(self, old, new):
        self.rows = {at: new if label == old else label for at, label in self.rows.items()}
        self.check()

    def check(self):
        rows = Project(self.project.path).export()
        assert [(int(row["id"]), row["label"]) for row in rows] == [*self.rows.items()]
        assert {line.label for line in self.project.codebook()} == {*self.labels}


def test_any_history_keeps_every_label_with_its_row(tiny_encoder):
    machine = type("History", (History,), {"encoder": tiny_encoder})
    run_state_machine_as_test(machine, settings=settings(max_examples=40, stateful_step_count=16))


@given(
    st.lists(st.tuples(st.sets(IDS, max_size=3), st.integers(0, 4)), min_size=1, max_size=4),
    st.sampled_from([None, "id"]),
    st.randoms(use_true_random=False),
)
def test_labels_stay_with_their_texts_when_exports_number_their_rows_anew(months, id_column, order):
    """Each month, the source deletes some rows, gains some, and may sort them all."""
    words = (" ".join(f"{letter}{row}" * 3 for letter in "abcde") for row in count())
    source = [*islice(words, 12)]
    labels = {text: "ab"[at % 2] for at, text in enumerate(source)}

    def export(typed):
        return [{"id": n, "text": t, "label": typed.get(t)} for n, t in enumerate(source, 1)]

    with tempfile.TemporaryDirectory() as folder:
        (project := Project(Path(folder, "p.handful"))).add(export(labels), id_column=id_column)
        for deleted, gained in months:
            source = [text for at, text in enumerate(source) if at not in deleted]
            source += islice(words, gained)
            source = order.sample(source, len(source)) if order.random() < 0.3 else source
            if not source:
                return
            labels = dict.fromkeys(source) | labels
            try:
                project.add(export({}))
            except HandfulError as refusal:  # If no known text is left, nothing shows a shift.
                assert "id_column=''" in str(refusal) and labels.keys() - {*source}
                project.add(export({}), id_column="")
            rows = project.export()
            assert {row["text"]: row["label"] for row in rows if row["label"]} == {
                text: label for text, label in labels.items() if label
            }
            assert len(rows) == len({row["text"] for row in rows} | {*source})
