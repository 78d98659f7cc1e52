"""From a raw export to the findings, and through a second month."""

import json
import re
import shutil

import httpx
import openpyxl
import pandas as pd
from driving import click, downloaded, expect_saved, go, paste_label, row_shown, type_label, upload
from playwright.sync_api import expect
from tiny import read_csv, tiny_rows, write_csv

from handful import Classifier
from handful.app.routes import build_app
from handful.insight.findings.sentences import percent
from handful.workbench.workbench import Workbench


def test_from_an_upload_to_the_findings_and_the_next_month(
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
    upload(page, "Drop a sheet", tmp_path / "march.xlsx")
    expect(page.locator("main")).to_contain_text("it has 130 rows")
    click(page, "Import")
    page.click("text=Find the labels")
    group = page.locator(".group", has_text="password").first
    group.locator("input").fill("login_problem")
    group.get_by_text("Accept").click()
    expect(page.get_by_label("Description of login_problem")).to_have_value(re.compile("password"))
    page.get_by_label("New labels").fill(", ".join({*truth}))
    page.keyboard.press("Enter")
    page.click("text=Start labelling")
    for _ in range(40):
        paste_label(page, truth[row_shown(page) - 2])
    expect_saved(page, 40)
    expect(page.locator("aside")).to_contain_text("Lines are 95% intervals")
    page.get_by_label("Precision wanted").select_option("0.02")
    expect(page.locator(".precision")).to_contain_text(re.compile(r"About \d+ more random rows"))

    go(page, "rows")
    page.get_by_role("searchbox").fill("cannot sign in")
    page.get_by_label("By").select_option("meaning")
    expect(page.locator("main")).to_contain_text("of 130 rows")
    page.get_by_label("Source").select_option("model")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"login_problem \d+%"))
    page.get_by_text("Why").first.click()
    expect(page.locator("dialog")).to_contain_text("The model says")
    page.keyboard.press("Escape")

    go(page, "findings")
    page.get_by_label("Compare by").select_option("Team")
    page.locator(".bar", has_text="login_problem").click()
    page.locator("dialog tr:has(.guessed)").first.get_by_text("Label", exact=True).click()
    type_label(page, "login")
    expect_saved(page, 41)
    page.keyboard.press("Escape")
    names = "labelled.xlsx", "counts.xlsx", "counts.png", "model.zip", "labels.csv", "findings.html"
    ours, counts, chart, model, labels, found = (downloaded(page, name, tmp_path) for name in names)
    assert openpyxl.load_workbook(ours).worksheets[0]["A1"].value == "Read me"
    assert chart.read_bytes().startswith(b"\x89PNG")
    assert "rows were drawn at random" in found.read_text("utf-8")
    assert "says little" in page.inner_text(".floating")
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
    go(page, "project")
    upload(page, "Add an export", tmp_path / "april.csv")
    expect(page.locator("main")).to_contain_text("april.csv: 40 new rows")
    go(page, "findings")
    expect(page.locator("main")).to_contain_text("These figures are uncorrected")
    go(page, "label")
    page.get_by_label("Which rows").select_option("random")
    for _ in range(6):
        expect(page.locator(".badge")).to_be_visible()
        paste_label(page, truth[row_shown(page) - 2])
    go(page, "findings")
    page.get_by_label("Compare by").select_option("batch")
    page.click("text=Every label by batch")
    expect(page.locator("thead")).to_contain_text("march130 rowsapril40 rows")
    expect(page.locator("main")).not_to_contain_text("uncorrected")


def test_no_blind_rows_prediction_reaches_the_browser_before_its_answer(
    start, page, tiny_sheet, tmp_path
):
    replies, truth, sent = [], tiny_rows(20)[1], set()
    page.on("requestfinished", lambda request: replies.append(request.response()))

    def note_predictions():
        for reply in (replies.pop() for _ in range(len(replies))):
            found = reply.json() if re.search("api/(state|rows|undo)", reply.url) else {}
            rows = found.get("queue") or found.get("rows") if found else []
            if isinstance(rows, list):
                sent.update(
                    r["number"] for r in rows if {"predicted", "ranked", "confidence"} & {*r}
                )

    start(*tiny_sheet)
    row_shown(page)
    go(page, "rows")
    expect(page.locator("main")).to_contain_text("Hidden: a random row to come")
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


def test_a_colleague_a_second_question_and_a_codebook_file(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet)
    go(page, "project")
    with page.expect_download() as download:
        click(page, "Download their sheet")
    book = openpyxl.load_workbook(shutil.copy(download.value.path(), tmp_path / "ana.xlsx"))
    heading, *lines = book.active
    for line in lines:
        line[[cell.value for cell in heading].index("label")].value = "boat"
    book.save(tmp_path / "ana.xlsx")
    page.get_by_label("Their name").fill("Ana")
    upload(page, "Add their sheet", tmp_path / "ana.xlsx")
    expect(page.locator("main")).to_contain_text("33% of 6 rows agree")
    page.get_by_label("Take boat, from Ana").first.click()
    expect(page.get_by_label("Take boat, from Ana")).to_have_count(3)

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
    page.get_by_label("Question").select_option("label")
    expect_saved(page, 6)


def test_a_bad_file_changes_nothing_that_is_open(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet)
    go(page, "project")
    (tmp_path / "empty.csv").write_text("")
    for count, button in enumerate(("Add an export", "Start another project"), 1):
        upload(page, button, tmp_path / "empty.csv")
        expect(page.locator("#alerts")).to_contain_text("empty.csv")
        assert str(tmp_path.parent) not in page.inner_text("#alerts"), count
        click(page, "Dismiss")
    columns = [f"c{at}" for at in range(70)]
    write_csv(tmp_path / "b.csv", [columns, *([text] * 70 for text in tiny_rows(3)[0])])
    for is_cancelled in (True, False):
        upload(page, "Start another project", tmp_path / "b.csv")
        expect(page.locator("h1")).to_have_text("How should b.csv be read?")
        expect(page.locator("nav")).to_have_count(0)
        if is_cancelled:
            click(page, "Go back to a.csv")
            expect_saved(page, 6)
    page.get_by_label("Header row").fill("1")
    page.keyboard.press("Tab")
    page.get_by_role("checkbox", name="c69").check()
    click(page, "Import")
    expect(page.locator("h1")).to_have_text("9 rows were read")
    click(page, "a.csv")
    expect_saved(page, 6)


def test_tuning_is_offered_and_goes_on_beside_the_labelling(start, page, tiny_encoder, tmp_path):
    texts, labels = tiny_rows(70)
    noisy = [("boat" if at % 4 == 0 else y) * (at % 5 > 0) for at, y in enumerate(labels)]
    write_csv(tmp_path / "a.csv", [["text", "label"], *zip(texts, noisy, strict=True)])
    start("a.csv", "--encoder", tiny_encoder, variables={})
    click(page, "Tune the model")
    expect(page.locator(".offer")).to_contain_text("Tuning.")
    page.focus(".finder")
    type_label(page, "boat")
    expect(page.locator(".offer")).to_contain_text("It lacks your 1 later", timeout=120_000)
    shutil.unpack_archive(model := downloaded(page, "model.zip", tmp_path), tmp_path)
    assert "cat2vec" in json.dumps(
        json.loads((tmp_path / model.stem / "manifest.json").read_text())
    )


def test_only_its_own_page_with_the_token_gets_in(start, tiny_sheet):
    process, printed = start(*tiny_sheet, opens=False)
    address = httpx.URL(printed)
    routes = [
        (next(iter(r.methods)), r.path) for r in build_app(Workbench(None, None), "", 0).routes[:-1]
    ]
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
        assert client.post("/api/upload?name=../../b.txt", content=b"zinc\noar").status_code == 200
        assert client.get("/api/state").json()["preview"]["file"] == "_.._b.txt"
    process.terminate()
    assert process.wait(30) == 0


def test_a_teacher_is_asked_when_the_person_says_so_and_its_answers_are_marked(
    start, page, tiny_sheet, teacher
):
    teacher.reply = lambda text: "fruit"
    start(*tiny_sheet, *teacher.flags, "--teacher-option", "stop=a b=c", "--budget", 20)
    go(page, "labels")
    expect(page.locator("main")).to_contain_text(re.compile(f"Up to 20 texts.*{teacher.url}"))
    expect(page.locator("body")).to_have_attribute("data-current", "true")
    assert not teacher.heard
    request_options = page.get_by_label("Request options")
    request_options.fill(f"{request_options.input_value()} seed=7")
    click(page, "Send the texts")
    expect(page.locator("main")).to_contain_text("It has answered 20 rows")
    assert teacher.heard[0].body.items() >= {("stop", "a b=c"), ("seed", 7)}
    expect_saved(page, 6)
    go(page, "fix")
    click(page, "See these rows")
    expect(page.locator("tbody tr").first).to_contain_text(
        re.compile("(metal|boat).*Teacher: fruit")
    )
    rows = page.request.post(
        page.url.partition("#")[0] + "api/rows",
        data={"query": {}},
        headers={"Origin": page.url.partition("/#")[0]},
    ).json()["rows"]
    assert {"teacher" in row for row in rows if row["inAudit"]} == {False}
    go(page, "labels")
    click(page, "Drop its answers")
    expect(page.locator("main")).not_to_contain_text("It has answered")
    page.keyboard.press("Control+z")
    expect(page.locator("main")).to_contain_text("It has answered 20 rows")
    assert len(teacher.heard) == 20


def test_the_page_rounds_a_share_as_the_findings_do(start, page):
    start()
    shares = [0, 0.004, 0.0095, 0.125, 0.375, 0.994, 0.996, 1]
    script = "(shares) => import('./parts.js').then((parts) => shares.map((x) => parts.percent(x)))"
    assert page.evaluate(script, shares) == [*map(percent, shares)]
