"""From a raw export to the findings, and through a second month."""

import re
import shutil
import threading

import httpx
import openpyxl
import pandas as pd
from driving import (
    choose,
    click,
    downloaded,
    expect_saved,
    go,
    paste_label,
    row_shown,
    show_rows,
    type_label,
    upload,
)
from playwright.sync_api import expect
from tiny import read_csv, tiny_rows, write_csv

from handful import Classifier
from handful.app.application import ROUTERS
from handful.insight.findings.sentences import percent


def test_an_upload_leads_to_findings_that_the_next_month_extends(
    start, page, other_tickets, handful, tmp_path
):
    texts, truth = other_tickets
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Tickets")
    for row in [["Team", "Message"], *(["ab"[at % 2], t] for at, t in enumerate(texts[:130]))]:
        sheet.append(row)
    book.save(tmp_path / "march.xlsx")
    start()
    upload(page, "Choose a file", tmp_path / "march.xlsx")
    click(page, "Import 130 rows")
    proposal = page.locator(".proposal", has_text="password").first
    proposal.locator("input").fill("login_problem")
    proposal.get_by_text("Accept").click()
    expect(page.locator(".book tr", has_text="login_problem")).to_contain_text("password")
    page.get_by_label("Add topics").fill(", ".join({*truth}))
    page.keyboard.press("Enter")
    page.click("text=Start labelling")
    for _ in range(40):
        paste_label(page, truth[row_shown(page) - 2])
    expect_saved(page, 40)
    expect(page.locator("aside")).to_contain_text("Lines are 95% intervals")
    choose(page, "Precision wanted", "0.02")
    expect(page.locator(".precision")).to_contain_text(re.compile(r"About \d+ more random rows"))

    go(page, "review")
    page.get_by_role("searchbox").fill("cannot sign in")
    page.get_by_label("By meaning").check()
    expect(page.locator("main")).to_contain_text("of 130 rows")
    show_rows(page, "The model’s")
    expect(page.locator("tbody tr").first).to_contain_text("Modellogin_problem")
    page.locator("tbody .voice").first.click()
    click(page, "Why does the model say so?")
    expect(page.locator(".drawer")).to_contain_text("Your most similar examples")
    page.keyboard.press("Escape")

    go(page, "findings")
    choose(page, "Compare by", "Team")
    page.locator(".report .plot a", has_text="login_problem").first.dispatch_event("click")
    page.locator("tbody tr:has(.model) .voice").first.click()
    expect(page.locator(".drawer .finder")).to_be_focused()
    type_label(page, "login")
    expect_saved(page, 41)
    names = "labelled.xlsx", "counts.xlsx", "counts.png", "model.zip", "labels.csv", "findings.html"
    ours, counts, chart, model, labels, report = (
        downloaded(page, name, tmp_path) for name in names
    )
    assert openpyxl.load_workbook(ours).worksheets[0]["A1"].value == "Read me"
    assert chart.read_bytes().startswith(b"\x89PNG")
    assert "rows were drawn at random" in report.read_text("utf-8")
    assert "says little" in page.inner_text("main")
    assert handful("classify", ours, "--descriptions", labels, "-o", "again.xlsx").status == 0
    first, second = (pd.read_excel(p, "Tickets", engine="openpyxl") for p in (ours, "again.xlsx"))
    pd.testing.assert_frame_equal(*(each.drop(columns="handful_row") for each in (first, second)))
    assert (first["prediction"] == truth[:130]).mean() > 0.85
    handful("count", ours, "--descriptions", labels, "--by", "Team", "-o", "counts.xlsx")
    pd.testing.assert_frame_equal(
        *(pd.read_excel(p, engine="openpyxl") for p in (counts, "counts.xlsx"))
    )
    shutil.unpack_archive(model)
    assert Classifier.load(model.stem).predict(["I forgot my password"])[0] == "login_problem"

    write_csv(tmp_path / "april.csv", [["Team", "Message"], *(["a", t] for t in texts[130:])])
    go(page, "data")
    upload(page, "Add an export", tmp_path / "april.csv")
    click(page, "Add 40 rows")
    expect(page.locator(".floating")).to_contain_text("april.csv: 40 new rows")
    go(page, "findings")
    expect(page.locator("main")).to_contain_text("These figures are uncorrected")
    page.click("text=Label them")
    for _ in range(6):
        expect(page.locator(".tag.random")).to_be_visible()
        paste_label(page, truth[row_shown(page) - 2])
    go(page, "findings")
    choose(page, "Compare by", "batch")
    expect(page.locator(".heat thead")).to_contain_text(re.compile(r"march130\s+april40"))
    expect(page.locator("main")).not_to_contain_text("uncorrected")


def test_no_blind_rows_prediction_reaches_the_browser_before_its_answer(
    start, page, tiny_sheet, tmp_path
):
    replies, truth, sent = [], tiny_rows(20)[1], set()
    page.on("requestfinished", lambda request: replies.append(request.response()))

    def note_predictions():
        while replies:
            reply = replies.pop()
            if not re.search("api/(state|rows|undo)", reply.url):
                continue
            body = reply.json() or {}
            labelling = body.get("labelling") or {"queue": [], "current": None}
            rows = [*labelling["queue"], labelling["current"], *body.get("rows", ())]
            predictions = {"predicted", "runners_up", "confidence", "tones"}
            sent.update(row["number"] for row in rows if row and predictions & {*row})

    start(*tiny_sheet)
    row_shown(page)
    go(page, "review")
    expect(page.locator("main")).to_contain_text("Kept for a random row")
    go(page, "label")
    shown_before, guessed = {}, 0
    for count in range(7, 47):
        number = row_shown(page)
        note_predictions()
        shown_before[number] = number in sent
        guessed += page.locator(".chance").count() > 0
        paste_label(page, truth[number - 2])
        expect_saved(page, count)
    rows = read_csv(downloaded(page, "labelled.csv", tmp_path))
    marks = {number: row["audit"] for number, row in enumerate(rows, 2) if row["audit"]}
    blind = [number for number, mark in marks.items() if mark == "sample"]
    assert min(len(blind), guessed) >= 5
    assert not any(shown_before[number] for number in blind)
    assert sum(shown_before.values()) == 40 - len(blind) == 40 - len(marks)


def test_a_project_takes_a_colleagues_sheet_a_second_question_and_a_codebook(
    start, page, tiny_sheet, tmp_path
):
    start(*tiny_sheet)
    go(page, "data")
    with page.expect_download() as download:
        click(page, "Download their sheet")
    book = openpyxl.load_workbook(shutil.copy(download.value.path(), tmp_path / "ana.xlsx"))
    heading, *lines = book.active
    for line in lines:
        line[[cell.value for cell in heading].index("label")].value = "boat"
    book.save(tmp_path / "ana.xlsx")
    page.get_by_label("Their name").fill("Ana")
    upload(page, "Add their sheet", tmp_path / "ana.xlsx")
    page.click("text=Settle them")
    page.locator("tbody .voice").first.click()
    click(page, "Take the answer of Ana")
    expect(page.locator("tbody tr")).to_have_count(3)
    show_rows(page, "Fixes")
    expect(page.locator("main")).to_contain_text("33% of 6 rows agree")

    go(page, "data")
    click(page, "Another question")
    page.get_by_label("Its name").fill("tone")
    click(page, "Ask it")
    write_csv(tmp_path / "codes.csv", [["Parent", "Label"], ["warm", "glad"], ["warm", "calm"]])
    upload(page, "Import a codebook", tmp_path / "codes.csv")
    page.click("text=Start labelling")
    row_shown(page)
    type_label(page, "glad")
    expect_saved(page, 1)
    assert [r["label"] for r in read_csv(downloaded(page, "labels.csv", tmp_path))] == [
        "warm > calm",
        "warm > glad",
    ]
    page.click("#file")
    page.locator(".top .item", has_text="label").click()
    expect_saved(page, 6)
    page.go_back()
    expect_saved(page, 1)


def test_a_bad_file_changes_nothing_that_is_open(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet)
    go(page, "data")
    (tmp_path / "empty.csv").write_text("")
    for button in ("Add an export", "Choose a file"):
        upload(page, button, tmp_path / "empty.csv")
        expect(page.locator("#alerts")).to_contain_text("empty.csv")
        assert str(tmp_path.parent) not in page.inner_text("#alerts")
        page.click(".brand")
    columns = [f"c{at}" for at in range(70)]
    write_csv(tmp_path / "b.csv", [columns, *([text] * 70 for text in tiny_rows(3)[0])])
    for is_cancelled in (True, False):
        upload(page, "Choose a file", tmp_path / "b.csv")
        expect(page.locator("h1")).to_have_text("Check how your file was read")
        expect(page.locator("#alerts")).to_be_empty()
        expect(page.locator("nav a")).to_have_count(1)
        if is_cancelled:
            click(page, "Choose another file")
            expect(page.locator(".recent tbody tr")).to_have_text([re.compile(r"a\.csv.*6063")])
    choose(page, "Header row", "1")
    choose(page, "Role of c69", "text")
    click(page, "Import 9 rows")
    expect_saved(page, 0)
    page.click(".brand")
    page.click("text=a.csv")
    expect_saved(page, 6)


def test_a_tuned_model_is_kept_and_makes_the_findings(start, page, tiny_encoder, tmp_path):
    texts, labels = tiny_rows(70)
    noisy = ["boat" if at % 4 == 0 else label for at, label in enumerate(labels)]
    noisy[::5] = [""] * len(noisy[::5])
    write_csv(tmp_path / "a.csv", [["text", "label"], *zip(texts, noisy, strict=True)])
    process, _ = start("a.csv", "--encoder", tiny_encoder, variables={})
    click(page, "Tune the model")
    expect(page.locator(".offer")).to_contain_text("Tuning.")
    page.focus(".finder")
    type_label(page, "boat")
    expect(page.locator(".offer")).to_contain_text("It lacks your 1 later", timeout=180_000)
    process.kill()
    process.wait()
    start("a.csv", variables={})
    expect(page.locator(".offer")).to_contain_text("It lacks your 1 later")
    choose(page, "Rows to show", "random")
    for _ in range(6):
        expect(page.locator(".tag.random")).to_be_visible()
        paste_label(page, labels[row_shown(page) - 2])
    shutil.unpack_archive(model := downloaded(page, "model.zip", tmp_path), tmp_path)
    expect(page.locator(".method")).to_contain_text("method cat2vec")
    assert "cat2vec" in (tmp_path / model.stem / "manifest.json").read_text()
    assert Classifier.load(tmp_path / model.stem).predict(texts[:1])[0] in labels
    go(page, "label")
    click(page, "Drop it")
    go(page, "findings")
    expect(page.locator(".method")).to_contain_text("method instant")


def test_only_its_own_page_with_the_token_gets_in(start, tiny_sheet):
    process, printed = start(*tiny_sheet, opens=False)
    address = httpx.URL(printed)
    routes = [(next(iter(r.methods)), r.path) for router in ROUTERS for r in router.routes]
    with httpx.Client(base_url=address.copy_with(query=None), trust_env=False) as client:
        for method, path in [*routes, ("GET", "/"), ("GET", "/main.js"), ("GET", "/?token=wrong")]:
            assert client.request(method, path).status_code == 401
        assert client.get("/").text.startswith("Open the address")
        assert client.get(address, follow_redirects=True).status_code == 200
        for headers in (
            {"Host": "example.com"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert client.get("/api/state", headers=headers).status_code == 403
        assert client.get("/%2e%2e/guards.py").status_code == 404
        assert "could not be read" in client.post("/api/change", json={}).json()["detail"]
        assert client.get("/api/sheet?project=a.csv").status_code == 409
        place = client.post("/api/upload?name=../../b.txt", content=b"zinc\noar").json()
        assert client.get("/api/sheet", params=place).json()["file"] == "_.._b.txt"
    process.terminate()
    assert process.wait(30) == 0


def test_a_teacher_is_asked_when_the_person_says_so_and_its_answers_are_marked(
    start, page, tiny_sheet, teacher
):
    teacher.reply = lambda text: "fruit"
    start(*tiny_sheet, *teacher.flags, "--teacher-option", "stop=a b=c", "--budget", 20)
    go(page, "codebook")
    expect(page.locator("main")).to_have_attribute("data-current", "true")
    click(page, "Ask a teacher")
    expect(page.locator("dialog")).to_contain_text(re.compile(f"Up to 20 texts.*{teacher.url}"))
    assert not teacher.heard
    request_options = page.get_by_label("Request options")
    request_options.fill(f"{request_options.input_value()} seed=7")
    click(page, "Send the texts")
    expect(page.locator("main")).to_contain_text("It has answered 20 rows")
    assert teacher.heard[0].body.items() >= {("stop", "a b=c"), ("seed", 7)}
    expect_saved(page, 6)
    go(page, "review")
    show_rows(page, "Fixes")
    page.click("text=See these rows")
    expect(page.locator("tbody tr").first).to_contain_text(
        re.compile("(metal|boat).*Teacher: fruit")
    )
    origin, _, place = page.url.partition("/#review")
    reply = page.request.post(f"{origin}/api/rows{place}", data={}, headers={"Origin": origin})
    assert {"teacher" in row for row in reply.json()["rows"] if row["is_hidden"]} == {False}
    go(page, "codebook")
    click(page, "Drop its answers")
    expect(page.locator("main")).not_to_contain_text("It has answered")
    page.keyboard.press("Control+z")
    expect(page.locator("main")).to_contain_text("It has answered 20 rows")
    assert len(teacher.heard) == 20


def test_a_teacher_goes_on_beside_another_question_and_stops_at_once(
    start, page, tiny_sheet, teacher
):
    released = threading.Event()
    teacher.reply = lambda text: released.wait(60) and "fruit"
    start(*tiny_sheet, *teacher.flags, "--budget", 20)
    go(page, "codebook")
    expect(page.locator("main")).to_have_attribute("data-current", "true")
    click(page, "Ask a teacher")
    click(page, "Send the texts")
    go(page, "data")
    click(page, "Another question")
    type_label(page, "mood")
    expect(page.locator("#file")).to_have_text("a.csv · mood")
    page.click("#file")
    page.locator(".top .item", has_text="label").click()
    expect(page.locator("main")).to_contain_text("Asking the teacher")
    click(page, "Stop")
    expect(page.locator("main")).not_to_contain_text("Asking the teacher")
    released.set()


def test_the_page_rounds_a_share_as_the_findings_do(start, page):
    start()
    shares = [0, 0.004, 0.0095, 0.125, 0.145, 0.375, 0.994, 0.996, 1]
    script = (
        "(shares) => import('./format.js').then((parts) => shares.map((x) => parts.percent(x)))"
    )
    assert page.evaluate(script, shares) == [*map(percent, shares)]
