"""Labels stay with their rows, whatever happens to the file or to the project."""

import json
import os
import shutil
import threading
import time
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import openpyxl
import pytest
from tiny import plain, read_csv, tiny_rows, write_csv

from handful import HandfulError, HandfulWarning
from handful.core.answers import Answer, AnswerKind
from handful.core.embedded import embed_uncached
from handful.exchange.opening import load_project
from handful.exchange.request import Request
from handful.project import edits
from handful.storage.project_store import NotSaved
from handful.tables.reader import Reader
from handful.teacher.options import TeacherOptions
from handful.workbench.layout import Layout
from handful.workbench.recent import listed_projects, related_projects
from handful.workbench.teacher import ask_teacher
from handful.workbench.workbench import Workbench
from handful.workbench.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore:It has your labels", "ignore:This is a new file")
RELEASED = Path(__file__).parents[1] / "storage" / "models"
HEADER = ["text", "note", "label"]
ROWS = [["zinc iron", "tin", ""], ["oar sail", "keel", ""], ["pear plum", "melon", "fruit"]]


@pytest.fixture
def bench(tiny_encoder, tmp_path):
    write_csv(tmp_path / "a.csv", [HEADER, *ROWS])
    with closing(Workbench(tiny_encoder, embed_uncached)) as opened:
        opened.open(tmp_path / "a.csv")
        yield opened


def label(bench, place, *names, request=""):
    def edit(project, dataset):
        edits.set_labels(project, dataset, {dataset.view.keys[place]: Answer(names)})

    bench.change(edit, "a label", request)


def answers(bench):
    dataset = bench.dataset
    return dict(zip(dataset.texts, plain(dataset.answers, dataset.kind), strict=True))


def lay_out(bench, layout):
    bench.try_layout(layout)
    if not bench.preview.problem:
        bench.accept_preview()


def save(bench, rows):
    write_csv(bench.work.path, rows)
    os.utime(bench.work.path, (1, bench.revision))
    bench.follow_files()


def until(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def partly_labelled(per_label):
    """Return sixty rows of three labels, of which the first few of each label show it."""
    texts, labels = tiny_rows(20)
    return [[text, labels[at] if at % 20 < per_label else ""] for at, text in enumerate(texts)]


def workbook(path, **tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        book.create_sheet(name)
        for row in rows:
            book[name].append(row)
    book.save(path)
    return path


def test_labels_follow_their_rows_and_conflicts_are_shown(bench):
    label(bench, 0, "metal")
    label(bench, 1, "boat")
    label(bench, 2, "food")
    save(bench, [["Category", "text"], ["", "new"], ["ship", "oar sail"], ["", "zinc iron"]])
    assert answers(bench) == {"new": None, "oar sail": "boat", "zinc iron": "metal"}
    assert [str(side.answer) for side in bench.dataset.disputes[1]] == ["boat", "ship"]
    assert [row[:2] for row in bench.dataset.elsewhere] == [("pear plum", Answer(("food",)))]
    label(bench, 1, "ship")
    assert (answers(bench)["oar sail"], bench.dataset.disputes) == ("ship", {})


def test_twins_keep_their_own_labels_when_the_file_is_reordered(bench):
    twins = [[1, "Too slow"], [2, "Too slow"]]
    save(bench, [["id", "text"], *twins])
    label(bench, 0, "delivery")
    label(bench, 1, "website")
    save(bench, [["id", "text"], *twins[::-1]])
    assert plain(bench.dataset.answers) == ["website", "delivery"]


def test_labels_stay_when_the_columns_change_and_change_back(bench):
    label(bench, 0, "metal")
    lay_out(bench, Layout(text_columns=("text", "note"), label_columns=("label",)))
    assert answers(bench)["zinc iron\ntin"] == "metal"
    bench.undo()
    lay_out(bench, Layout(text_columns=("text",), label_columns=("mood",)))
    assert {*answers(bench).values()} == {None}
    lay_out(bench, Layout(text_columns=("text",), label_columns=("label",)))
    assert answers(bench)["zinc iron"] == "metal"


def test_a_tab_comes_back_as_it_was_left_and_may_be_renamed(bench, tmp_path):
    other = [["text"], ["keel mast"]]
    bench.open(workbook(tmp_path / "b.xlsx", One=[HEADER, *ROWS], Two=other))
    lay_out(bench, Layout("One", None, ("text", "note"), ("label",)))
    label(bench, 0, "metal")
    lay_out(bench, Layout("Two"))
    assert (answers(bench), bench.dataset.labels) == ({"keel mast": None}, {})
    lay_out(bench, Layout("One"))
    assert answers(bench)["zinc iron\ntin"] == "metal"
    bench.close()
    bench.open(workbook(tmp_path / "b.xlsx", April=[HEADER, *ROWS[::-1]]))
    assert plain(bench.dataset.answers) == ["fruit", None, "metal"]


def test_deleting_a_label_of_the_file_can_be_undone(bench):
    bench.change(
        lambda project, dataset: edits.rename(project, dataset.question.id, [("fruit", None)]),
        "deleting",
    )
    assert (bench.dataset.labels, bench.work.sheets()[0].labels) == ({}, [None] * 3)
    bench.undo()
    assert answers(bench)["pear plum"] == "fruit"


def test_a_change_that_is_sent_twice_is_made_once(bench):
    label(bench, 0, "metal", request="one")
    label(bench, 0, "boat")
    label(bench, 0, "metal", request="one")
    assert answers(bench)["zinc iron"] == "boat"


def test_an_audit_does_not_speak_for_rows_that_came_later(bench):
    bench.change(lambda project, dataset: edits.draw_audit(project, dataset, 1), "drawing")
    save(bench, [HEADER, *ROWS[::-1]])
    assert (len(bench.dataset.audit.sample), bench.dataset.unsampled) == (1, False)
    save(bench, [HEADER, *ROWS, ["new", "", ""]])
    assert (bench.dataset.audit.strata, bench.dataset.unsampled) == ((1, 1, 1, 0), True)


def test_a_refused_choice_or_file_costs_no_label(bench, tmp_path):
    columns = {"text_columns": ("text",), "label_columns": ("label",)}
    lay_out(bench, Layout(**columns, kind=AnswerKind.SEVERAL))
    label(bench, 0, "metal", "boat")
    lay_out(bench, Layout(**columns))
    assert "several labels" in bench.preview.problem
    lay_out(bench, Layout(text_columns=("text",), label_columns=("text",), kind=AnswerKind.SEVERAL))
    assert "both the text and the label" in bench.preview.problem
    bench.try_layout(None)
    (tmp_path / "b.pdf").write_text("%PDF")
    with pytest.raises(HandfulError, match="not a table"):
        bench.preview_file(tmp_path / "b.pdf")
    assert (bench.preview, answers(bench)["zinc iron"]) == (None, ("metal", "boat"))


def test_commands_and_an_open_workbench_see_each_others_labels(bench, handful, tmp_path):
    label(bench, 0, "metal")
    label(bench, 2, "food")
    assert handful("classify", "a.csv", "-o", "a.csv").status == 0
    given = [(r["label"], r["source"]) for r in read_csv(tmp_path / "a.csv")]
    assert given == [("metal", "given"), ("", "model"), ("food", "given")]
    handful("codebook", "a.csv.handful", "--rename", "food", "meal")
    label(bench, 1, "boat")
    assert plain(bench.dataset.answers) == ["metal", "boat", "meal"]
    rows = [[*row.values()] for row in read_csv(tmp_path / "a.csv")]
    rows[0][2] = "ore"  # Correcting a label that the file showed is not a conflict.
    save(bench, [[*read_csv(tmp_path / "a.csv")[0]], *rows])
    assert (plain(bench.dataset.answers), bench.dataset.disputes) == (["ore", "boat", "meal"], {})


def test_a_refused_change_hides_no_label_that_a_command_saved_while_it_waited(bench, monkeypatch):
    project, dataset = load_project(bench.work.project.path), bench.dataset
    with project.changing("a command"):
        edits.set_labels(project, dataset, {dataset.view.keys[0]: Answer(("metal",))})
    with monkeypatch.context() as patch:
        # It is as if the workbench had checked the file just before the command saved it.
        patch.setattr(bench, "follow_files", lambda: None)
        with pytest.raises(HandfulError, match="takes one label"):
            label(bench, 1, "boat", "oar")
    bench.follow_files()
    assert plain(bench.dataset.answers) == ["metal", None, "fruit"]


def test_a_prediction_that_was_seen_stays_seen_after_another_question_and_a_restart(bench):
    place = bench.queue.upcoming(bench.dataset)[0]
    key, path = bench.dataset.ids[place], bench.work.path
    bench.note_shown([place], bench.dataset.view)
    with closing(Workspace(None, embed_uncached)) as workspace:
        other = workspace.add_question(bench, "tone", AnswerKind.ONE)
        assert not other.work.store.shown[other.question]
    bench.close()
    bench.open(path, question=bench.question)
    bench.change(
        lambda _, dataset: bench.queue.answer(dataset, key, Answer(("fruit",)), True), "a label"
    )
    assert (bench.dataset.audit.sample, bench.dataset.audit.seen) == ((), (place,))


def test_the_project_goes_on_with_a_renamed_file_a_copy_and_the_next_month(bench, tmp_path):
    label(bench, 0, "metal")
    bench.close()
    bench.open((tmp_path / "a.csv").rename(tmp_path / "b.csv"))
    assert bench.work.project.path == tmp_path / "b.csv.handful"
    copy = Path(shutil.copy(tmp_path / "b.csv", tmp_path / "b (1).csv"))
    ((recent, relation),) = related_projects(copy, Reader().table(copy))
    assert (recent.project, relation) == (bench.work.project.path, "same")
    assert answers(bench)["zinc iron"] == "metal"
    write_csv(tmp_path / "april.csv", [HEADER[:2], ["brass lead", "x"]])
    bench.add_file(tmp_path / "april.csv", Request())
    assert bench.dataset.texts[-2:] == ["pear plum", "brass lead"]
    assert (plain(bench.dataset.answers), bench.dataset.disputes) == (
        ["metal", None, "fruit", None],
        {},
    )
    assert [(each.file.name, size) for each, size in listed_projects()] == [("b.csv", (4, 2, 2, 2))]


@pytest.mark.parametrize("harm", ["copy", "older copy", "delete"])
def test_no_label_is_said_to_be_saved_in_a_project_that_was_swapped(bench, harm, tmp_path):
    path, copy = bench.work.project.path, tmp_path / "copy"
    shutil.copy(path, copy)
    label(bench, 0, "metal")
    if harm == "copy":
        Path(shutil.copy(path, copy)).replace(path)
        label(bench, 1, "boat")
        bench.close()
        bench.open(tmp_path / "a.csv")
        assert plain(bench.dataset.answers) == ["metal", "boat", "fruit"]
        return
    if harm == "delete":
        path.unlink()
    else:
        copy.replace(path)
    with pytest.raises(NotSaved, match=r"a\.csv\.handful (was replaced|does not exist)"):
        label(bench, 1, "boat")
    bench.results().write_sheet(tmp_path / "out.csv")
    assert [row["label"] for row in read_csv(tmp_path / "out.csv")] == ["metal", "", "fruit"]


@pytest.mark.parametrize("cells", [(1, 2), ('="a"', '="b"'), (None, None)])
def test_a_person_can_always_take_their_labels_away(cells, bench, tmp_path):
    rows = [["text", "label"], ["oar", cells[0]], ["tin", cells[1]], ["plum"]]
    bench.open(workbook(tmp_path / "b.xlsx", One=rows))
    label(bench, 0, "3")
    bench.results().write_sheet(tmp_path / "out.xlsx")
    assert str(openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"].value) == "3"


def test_a_model_downloads_with_a_warning_that_holds_half_an_emoji(bench, tmp_path):
    bench.change(
        lambda project, dataset: edits.describe(project, dataset.question.id, {"q\ud83d": ""}),
        "new",
    )
    until(lambda: bench.learning.session)
    with pytest.warns(HandfulWarning):
        bench.results().write_model(tmp_path / "m.zip", with_examples=True)
    assert "q?" in zipfile.Path(tmp_path / "m.zip", "notices.txt").read_text("utf-8")


def test_a_download_is_recognised_and_opens_with_its_labels_and_codebook(bench, tmp_path):
    lay_out(
        bench, Layout(text_columns=("text",), label_columns=("label",), kind=AnswerKind.SEVERAL)
    )
    bench.change(
        lambda project, dataset: edits.describe(project, dataset.question.id, {"tool": "saws"}),
        "new",
    )
    label(bench, 0, "metal", "boat")
    before = bench.dataset
    until(lambda: bench.learning.session)
    bench.results().write_sheet(tmp_path / "out.csv")
    bench.close()
    download = Path(shutil.copy(tmp_path / "out.csv", tmp_path / "download.csv"))
    ((recent, relation),) = related_projects(download, Reader().table(download))
    assert (recent.file.name, relation) == ("a.csv", "written")
    bench.open(download)
    assert (bench.dataset.labels, bench.dataset.answers) == (before.labels, before.answers)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_project_is_no_more_readable_than_its_sheet(bench, tmp_path):
    Path(shutil.copy(tmp_path / "a.csv", tmp_path / "b.csv")).chmod(0o600)
    bench.open(tmp_path / "b.csv")
    assert bench.work.project.path.stat().st_mode & 0o777 == 0o600


def released(name, tmp_path):
    return shutil.copytree(RELEASED / name, tmp_path / "work") / "sheet.csv"


def test_a_released_store_opens_with_its_labels_audit_and_undo(bench, tmp_path):
    bench.open(released("v1-workbench", tmp_path))
    assert bench.dataset.labels == {"fruit": "pear, plum", "metal": ""}
    assert plain(bench.dataset.answers[:3]) == ["fruit", None, "metal"]
    assert (bench.dataset.skipped, len(bench.dataset.audit.sample)) == ({1}, 2)
    bench.undo()
    assert bench.dataset.audit.sample == ()


def test_a_released_store_opens_with_its_conflicts_and_its_other_question(bench, tmp_path):
    sheet = released("v1-workbench-conflicts", tmp_path)
    state = json.loads(sheet.with_name("state.json").read_text())
    for _ in range(2):
        bench.open(sheet)
        dataset = bench.dataset
        assert (dataset.labels, [y and [*y.labels] for y in dataset.answers]) == (
            state["labels"],
            state["answers"],
        )
        assert ([*dataset.audit.sample], dataset.waiting) == (state["sample"], state["waiting"])
        changed, gone = state["conflicts"]
        disputes = {
            dataset.texts[at]: [[*side.answer.labels] for side in sides]
            for at, sides in dataset.disputes.items()
        }
        assert disputes == {changed[0]: changed[1:]}
        assert [(row.text, *row.answer.labels) for row in dataset.elsewhere] == [
            (gone[0], gone[1][0])
        ]
    lay_out(bench, Layout(text_columns=("text",), label_columns=("age",)))
    assert plain(bench.dataset.answers[1:3], True) == [("new",), ("old",)]


def test_random_rows_are_the_start_of_one_order_whatever_else_is_labelled(bench, tmp_path):
    write_csv(tmp_path / "b.csv", [["text"], *([text] for text in tiny_rows(20)[0])])
    bench.open(tmp_path / "b.csv")
    first, second, third, fourth = order = bench.queue.upcoming(bench.dataset)[:4]

    def answer(place):
        key = bench.dataset.view.keys[place]
        bench.change(
            lambda _, dataset: bench.queue.answer(dataset, key, Answer(("boat",)), True), "a label"
        )

    answer(first)
    label(bench, second, "boat")
    bench.change(
        lambda _, dataset: bench.queue.skip(dataset, dataset.view.keys[third], True), "a skip"
    )
    answer(fourth)
    audit = bench.dataset.audit
    assert (sorted(audit.sample + audit.seen), audit.seen) == (sorted(order), (second,))
    assert bench.dataset.waiting == [third]
    for _ in range(4):
        bench.undo()
    assert (bench.dataset.audit.sample, bench.queue.upcoming(bench.dataset)[:4]) == ((), order)


def test_a_teachers_answers_are_saved_though_the_sheet_was_opened_again(bench, teacher, tmp_path):
    label(bench, 0, "metal")
    until(lambda: bench.learning.session)
    reopened = threading.Event()
    teacher.reply = lambda text: reopened.wait(60) and "metal"
    ask_teacher(bench, TeacherOptions("wise", teacher.url, budget=1))
    bench.open(tmp_path / "a.csv")
    reopened.set()
    until(lambda: not bench.asking.is_running)
    assert bench.dataset.hints == {"oar sail": Answer(("metal",))}


def test_only_a_useful_row_that_the_queue_picked_leaves_the_frame(bench, tmp_path):
    write_csv(tmp_path / "b.csv", [["text"], *([text] for text in tiny_rows(20)[0])])
    bench.open(tmp_path / "b.csv")
    random, *_, picked, taught, searched = bench.queue.upcoming(bench.dataset)
    for place, mode in (random, "random"), (picked, "mixed"), (taught, "useful"), (searched, None):
        if mode:
            bench.queue.offer(bench.dataset, [place], mode, "tab", None)
        key, is_random = bench.dataset.view.keys[place], mode == "random"
        answer = partial(
            bench.queue.answer, key=key, answer=Answer(("boat",)), was_random=is_random
        )
        bench.change(lambda _, dataset, answer=answer: answer(dataset), "a label")
    assert (bench.dataset.audit.sample, bench.dataset.audit.before) == ((random,), (picked,))


def test_a_large_sheet_counts_a_new_label_before_the_model_has_learned_it(
    bench, tmp_path, monkeypatch
):
    monkeypatch.setattr("handful.workbench.learning._QUICK_ROWS", 10)
    rows = partly_labelled(4)
    write_csv(tmp_path / "b.csv", [["text", "label"], *rows])
    bench.open(tmp_path / "b.csv")
    until(lambda: bench.learning.fitted)
    before, wrong = bench.results().summary, rows[20][1]
    with bench.learning._calibrating:
        label(bench, 5, wrong)
        soon = bench.results(at_once=True).summary
        counts = [
            {c.label: c.estimate for c in summary.count().counts} for summary in (before, soon)
        ]
        assert soon.model is before.model
        assert counts[1][wrong] == counts[0][wrong] + 1
        assert rows[5][0] in bench.results().summary.model.examples.texts
        label(bench, 6, "another")
        assert "another" in bench.results(at_once=True).summary.model.labels


def test_live_predictions_come_to_equal_those_of_the_full_fit(bench, tmp_path):
    rows = partly_labelled(3)
    write_csv(tmp_path / "b.csv", [["text", "label"], *rows])
    bench.open(tmp_path / "b.csv")
    options = {"other": rows[0][1], "balance": {rows[20][1]: 0.8}}
    bench.change(
        lambda project, dataset: project.set_question(dataset.question._replace(options=options)),
        "x",
    )
    until(lambda: bench.learning.session)
    full = bench.results().summary.model.scores(bench.dataset.texts).probabilities
    until(lambda: (live := bench.solution) and abs(live.probabilities - full).max() < 1e-3)
