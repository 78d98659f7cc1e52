"""The page shows what the commands would, and the project's log records all that it shows."""

import time
from contextlib import ExitStack, closing
from pathlib import Path

import openpyxl
import pytest
from fastapi.testclient import TestClient
from tiny import read_csv, tiny_rows, write_csv

from handful import Project
from handful.app.application import build_app
from handful.app.state import place_of
from handful.app.uploads import uploads_folder
from handful.core.answers import AnswerKind
from handful.core.embedded import embed_uncached
from handful.workbench.workspace import Workspace

TEXTS, TRUTH = tiny_rows(100)


class Page:
    """The requests that the page makes."""

    def __init__(self, workspace, path):
        self.workspace, app = workspace, build_app(workspace, "token", 80)
        self.client = TestClient(app, headers={"Host": "127.0.0.1:80"})
        self.client.cookies["handful-80"] = "token"
        self.place = place_of(workspace.open(path)) if path else {}

    @property
    def bench(self):
        return self.workspace.find(**self.place)

    def post(self, name, body=None, content=None, params=None):
        params = self.place | (params or {})
        reply = self.client.post(f"/api/{name}", json=body, content=content, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def get(self, name, **asked):
        return self.client.get(f"/api/{name}", params=self.place | asked).json()

    def state(self):
        return self.get("state")["work"]

    def upload(self, path, use="open"):
        asked = {"name": path.name, "use": use}
        self.place = self.post("upload", params=asked, content=path.read_bytes())
        if use == "add":
            self.post("import", {"tab": "one"})

    def lay_out(self, **changes):
        self.post("layout", self.get("sheet")["layout"] | changes)
        return self.get("sheet")

    def change(self, **edit):
        sent = {"seen": self.state()["step"], "id": str(time.time_ns())}
        self.post("change", {"tab": "one", **sent, **edit})

    def rows(self):
        """Look through every page of Review, once all rows have a prediction."""
        deadline = time.monotonic() + 60
        while (state := self.state())["share_read"] < 1 or state["learned"] < state["revision"]:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        starts = range(0, state["rows"], 50)
        return [row for at in starts for row in self.post("rows", {"start": at})["rows"]]

    def answer_random_rows(self, count):
        """Give the next random rows their true labels, and return their keys."""
        keys = []
        for _ in range(count):
            row = self.get("state", mode="random", tab="one")["labelling"]["queue"][0]
            mentions = [{"label": TRUTH[row["number"] - 2]}]
            self.change(kind="answer", key=row["key"], mentions=mentions, is_random=True)
            keys.append(row["key"])
        return keys


@pytest.fixture
def start(tiny_encoder):
    with ExitStack() as stack:

        def started(path=None):
            stack.close()
            return Page(stack.enter_context(closing(Workspace(tiny_encoder, embed_uncached))), path)

        yield started


@pytest.fixture
def sheet(tmp_path):
    rows = [[at, text, TRUTH[at] if at % 100 < 2 else ""] for at, text in enumerate(TEXTS)]
    return write_csv(tmp_path / "jan.csv", [["id", "text", "label"], *rows])


def test_trying_a_layout_changes_nothing(start, sheet):
    page = start(sheet)
    project = Path(f"{sheet}.handful")
    before = project.read_bytes()
    assert page.lay_out(label_columns=["id"])["labelled"] == 300
    assert page.lay_out(header_row=0, text_columns=[], label_columns=[])["rows"] == 301
    page.lay_out(separator=";", text_columns=[], label_columns=[])
    page.post("cancel")
    assert project.read_bytes() == before
    assert (page.state()["rows"], len(page.state()["questions"])) == (300, 1)


def test_only_the_tab_that_was_imported_is_in_the_project(start, tmp_path):
    book = openpyxl.Workbook()
    tabs = {"Staff": ["Ann pear", "Bob plum"], "Comments": TEXTS[:4]}
    for name, texts in tabs.items():
        tab = book.create_sheet(name)
        for text in ["text", *texts]:
            tab.append([text])
    book.remove(book.active)
    book.save(tmp_path / "a.xlsx")
    page = start()
    page.upload(tmp_path / "a.xlsx")
    assert page.lay_out(sheet="Comments")["rows"] == 4
    page.post("import", {"tab": "one"})
    page.change(
        kind="label", answers={page.bench.dataset.ids[0]: [{"label": "fruit"}]}, new=["fruit"]
    )
    page.upload(write_csv(tmp_path / "feb.csv", [["text"], [TEXTS[5]]]), use="add")
    state = page.state()
    assert (state["rows"], state["labelled"], len(state["questions"])) == (5, 1, 1)
    assert b"Ann pear" not in page.bench.project_path.read_bytes()


def test_a_restart_shows_the_whole_project(start, sheet, tmp_path):
    start(sheet).upload(write_csv(tmp_path / "feb.csv", [["id", "text"], [900, "tin"]]), use="add")
    assert start(sheet).state()["rows"] == 301


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_browsing_uses_up_no_blind_row_even_after_a_restart(start, sheet):
    shown = {row["key"] for row in start(sheet).rows() if "predicted" in row}
    page = start(sheet)
    answered = page.answer_random_rows(130)
    blind = [key for key in answered if key not in shown]
    assert answered[:100] == blind[:100] and len(blind) < len(answered)
    audit, counts = page.state()["audit"], Project(f"{sheet}.handful").count()
    assert audit["answered"] == counts.audited == len(blind)


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_a_bulk_confirmation_is_not_counted_as_checked(start, sheet):
    page = start(sheet)
    page.answer_random_rows(30)
    keys = [row["key"] for row in page.rows() if "predicted" in row and row["number"] < 100]
    page.change(kind="label", answers={key: [{"label": "boat"}] for key in keys}, confirms=True)
    page.answer_random_rows(40)
    project = Project(f"{sheet}.handful")
    boat = next(line for line in project.count().counts if line.label == "boat")
    assert len(keys) > 40 and boat.low <= 100 <= boat.high
    assert len(project.fit()._model.examples.texts) > 70 + 40


@pytest.mark.parametrize(
    "options",
    [["--window", 20], ["--clean", "email"], ["--balance", "equal"], ["--other", "boat"], []],
)
def test_the_pages_predictions_are_those_of_classify(options, start, handful, tiny_encoder):
    opening = "this is some old topic about a new topic : " * 2
    texts = [f"{opening}{'old new ' * (at % 14)}{t}\n> {TEXTS[-at]}" for at, t in enumerate(TEXTS)]
    rows = [[text, TRUTH[at] if at % 100 < 3 else ""] for at, text in enumerate(texts)][::2]
    handful("add", "p.handful", write_csv(Path("a.csv"), [["text", "label"], *rows]))
    ended = handful("classify", "p.handful", "-o", "out.csv", "--encoder", tiny_encoder, *options)
    assert ended.status == 0, ended.err
    written, page = read_csv(Path("out.csv")), start(Path("p.handful"))

    def differences():
        pairs = [(row, written[at]) for at, row in enumerate(page.rows()) if "predicted" in row]
        assert len(pairs) > 80
        return sum(
            ours["predicted"][0]["label"] != theirs["prediction"]
            or abs(ours["confidence"] - float(theirs["confidence"])) > 1e-3
            for ours, theirs in pairs
        )

    deadline = time.monotonic() + 30  # The full fit follows the quick one.
    while differences() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not differences()


def test_no_copy_stays_of_an_upload_that_was_cancelled_or_removed(start, sheet, tmp_path):
    page, other = start(sheet), write_csv(tmp_path / "feb.csv", [["id", "text"], [900, "SECRET"]])
    place = page.place
    page.upload(other)
    page.post("cancel")
    page.place = place
    assert not [*uploads_folder().glob("*/*")]
    page.upload(other, use="add")
    page.change(kind="contents", part="batch", name="feb")
    assert not [*uploads_folder().glob("*/*")]
    assert b"SECRET" not in page.bench.project_path.read_bytes()


def test_a_tab_does_not_replace_a_tone_that_it_has_not_seen(start, sheet):
    page = start(sheet)
    page.lay_out(kind=AnswerKind.TONES)
    page.post("import", {"tab": "one"})
    key, seen = page.bench.dataset.ids[5], page.state()["step"]

    def label(tab, tone):
        answers = {key: [{"label": "fruit", "tone": tone}]}
        edit = {"kind": "label", "answers": answers, "seen": seen, "tab": tab, "id": tone}
        return page.client.post("/api/change", json=edit, params=page.place)

    assert label("one", "negative").status_code == 200
    assert 'labelled "fruit (negative)" elsewhere' in label("two", "positive").json()["detail"]
    assert str(page.bench.dataset.answers[5]) == "fruit (negative)"
    assert label("two", "negative").status_code == 200
