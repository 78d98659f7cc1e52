"""The workbench in Chromium, served from the contents of a built wheel."""

import os
import re
import shutil
from contextlib import ExitStack

import httpx
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect
from tiny import read_csv, tiny_rows, write_csv

from handful import Classifier
from handful.app.routes import build_app
from handful.bench.workbench import running_workbench
from handful.workflow.workbench.workbench import Workbench

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def start(wheel, page, tmp_path):
    """Starts the workbench, and opens its page. No script of it may fail, or reach elsewhere."""
    faults, asked = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.accept()))
    page.on("request", lambda request: asked.append(request.url))
    page.set_default_timeout(60_000)
    with ExitStack() as stack:

        def started(*arguments, port=0, opens=True):
            running = running_workbench(
                *arguments, "--port", port, cwd=tmp_path, env=os.environ | wheel
            )
            process, address = stack.enter_context(running)
            if opens:
                page.goto(address)
            return process, address

        yield started
    assert not faults
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in asked)


@pytest.fixture
def tiny_sheet(tmp_path, tiny_encoder):
    texts, labels = tiny_rows(20)
    rows = [
        [t, y * (at % 20 < 2), MARKUP] for at, (t, y) in enumerate(zip(texts, labels, strict=True))
    ]
    write_csv(tmp_path / "a.csv", [["text", "label", MARKUP], *rows])
    return "a.csv", "--encoder", tiny_encoder


def go(page, screen):
    page.click(f'nav a[href="#{screen}"]')


def row_shown(page):
    return int(page.inner_text(".where").split()[1])


def type_label(page, label):
    page.keyboard.type(label)
    page.keyboard.press("Enter")


def expect_saved(page, count):
    expect(page.locator("#status")).to_have_text(f"{count} labelled · Saved")


def downloaded(page, kind, folder):
    go(page, "export")
    with page.expect_download() as download:
        page.get_by_label(f"Download {kind}").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_from_an_upload_to_the_workbook_and_the_counts(
    start, page, other_tickets, handful, tmp_path
):
    texts, truth = other_tickets
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    for row in [
        ["Opened", "Message"],
        *([f"2026-0{1 + at % 6}-05", t] for at, t in enumerate(texts)),
    ]:
        (book["Tickets"] if "Tickets" in book else book.create_sheet("Tickets")).append(row)
    book.save(tmp_path / "raw.xlsx")
    start()
    page.set_input_files("input[type=file]", tmp_path / "raw.xlsx")
    page.click("text=Find the labels")
    group = page.locator(".group", has_text="password").first
    group.locator("input").fill("login_problem")
    group.get_by_text("Accept").click()
    expect(page.get_by_label("Description of login_problem")).to_have_value(re.compile("password"))
    page.fill("input.wide", ", ".join({*truth}))
    page.keyboard.press("Enter")
    page.click("text=Start labelling")
    for _ in range(20):
        type_label(page, truth[row_shown(page) - 2])
    expect_saved(page, 20)

    go(page, "rows")
    page.get_by_label("Search").fill("cannot sign in")
    page.get_by_label("By").select_option("meaning")
    expect(page.locator("tbody tr").first).to_contain_text("login_problem")
    page.get_by_text("Why").first.click()
    expect(page.locator("dialog")).to_contain_text("The model says")
    page.keyboard.press("Escape")
    go(page, "fix")
    expect(page.locator("main")).to_contain_text("Labels that overlap")

    go(page, "audit")
    page.get_by_label("Rows").fill("40")
    page.click("text=Draw the sample")
    for _ in range(40):
        number = row_shown(page)
        assert not page.locator(".chance").count()
        type_label(page, truth[number - 2])
    expect(page.locator(".figure")).to_contain_text("The model is right on")
    page.get_by_label("Split by").select_option("Opened")
    expect(page.locator("tbody")).to_contain_text("2026-06")

    sheet, counts, chart, model, labels = (
        downloaded(page, kind, tmp_path) for kind in ("sheet", "counts", "chart", "model", "labels")
    )
    assert openpyxl.load_workbook(sheet).worksheets[0]["A1"].value == "Read me"
    assert chart.read_bytes().startswith(b"\x89PNG")
    assert handful("classify", sheet, "--descriptions", labels, "-o", "again.xlsx").status == 0
    ours, theirs = (pd.read_excel(path, "Tickets") for path in (sheet, "again.xlsx"))
    pd.testing.assert_frame_equal(ours, theirs)
    assert (ours["prediction"] == truth).mean() > 0.85
    handful("count", sheet, "--descriptions", labels, "--by", "Opened", "-o", "counts.xlsx")
    pd.testing.assert_frame_equal(pd.read_excel(counts), pd.read_excel("counts.xlsx"))
    shutil.unpack_archive(model)
    assert Classifier.load(model.stem).predict(["I forgot my password"])[0] == "login_problem"


def test_quick_keys_land_on_their_rows_and_survive_a_kill_with_their_undo(
    start, page, tiny_sheet, tmp_path
):
    before, (process, _) = (tmp_path / "a.csv").read_bytes(), start(*tiny_sheet)
    typed = {}
    for at in range(12):
        typed[row_shown(page)] = label = f"{MARKUP}{at % 3}"
        page.keyboard.insert_text(label)
        page.keyboard.press("Enter")
    expect_saved(page, 18)
    process.kill()
    process.wait()
    start(*tiny_sheet)
    expect_saved(page, 18)
    page.keyboard.press("Control+z")
    expect_saved(page, 17)
    expect(page.locator(".where")).to_have_text(f"Row {typed.popitem()[0]}")
    rows = read_csv(downloaded(page, "sheet", tmp_path))
    assert {at: row["label"] for at, row in enumerate(rows, 2) if MARKUP in row["label"]} == typed
    assert (tmp_path / "a.csv").read_bytes() == before


def test_a_label_given_while_the_server_is_gone_is_said_and_kept(start, page, tiny_sheet):
    process, address = start(*tiny_sheet)
    row_shown(page)
    process.kill()
    process.wait()
    page.keyboard.press("1")
    expect(page.locator("#alerts")).to_contain_text("1 change will be saved")
    address = start(*tiny_sheet, port=httpx.URL(address).port, opens=False)[1]
    other = page.context.new_page()
    other.goto(address)
    for tab in (page, other):
        expect_saved(tab, 7)
    expect(page.locator("#alerts")).to_be_empty()


def test_keys_after_an_undo_go_to_its_row_and_digits_find_a_label(
    start, page, tiny_sheet, tmp_path
):
    start(*tiny_sheet, "--labels", "2fa")
    number = row_shown(page)
    type_label(page, "boat")
    page.keyboard.press("Control+z")
    type_label(page, "2fa")
    expect(page.locator(".tally", has_text="2fa")).to_contain_text("✓ 1")
    expect_saved(page, 7)
    assert read_csv(downloaded(page, "sheet", tmp_path))[number - 2]["label"] == "2fa"


def test_an_unsent_change_is_not_made_to_another_sheet(start, page, tiny_sheet, tmp_path):
    process, address = start(*tiny_sheet)
    row_shown(page)
    process.kill()
    process.wait()
    page.keyboard.press("1")
    shutil.copy(tmp_path / "a.csv", tmp_path / "b.csv")
    address = start("b.csv", *tiny_sheet[1:], port=httpx.URL(address).port, opens=False)[1]
    page.context.new_page().goto(address)
    expect(page.locator("#alerts")).to_contain_text("another sheet")
    expect_saved(page, 6)


def test_several_labels_merging_and_confirming_many(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet, "--multi-label")
    number = row_shown(page)
    for label in ("boat", "old thing", ""):
        type_label(page, label)
    expect_saved(page, 7)
    go(page, "labels")
    page.get_by_label("Name of old thing").click(click_count=3)
    type_label(page, "METAL")
    expect(page.locator("tbody tr")).to_have_count(3)
    go(page, "rows")
    page.get_by_label("Source").select_option("model")
    expect(page.locator("main")).to_contain_text("of 53 rows")
    assert not page.locator(".chip.given").count()
    page.get_by_label("All rows on this page").check()
    page.click("text=Confirm predictions")
    expect_saved(page, 57)
    assert read_csv(downloaded(page, "sheet", tmp_path))[number - 2]["label"] == "boat; metal"


def test_a_file_that_cannot_be_told_is_laid_out_on_the_page(start, page, tiny_encoder, tmp_path):
    write_csv(
        tmp_path / "b.csv", [["one", "two"], *zip(tiny_rows(3)[0], tiny_rows(3, 1)[0], strict=True)]
    )
    start("b.csv", "--encoder", tiny_encoder, "--header-row", 1)
    expect(page.locator("#alerts")).to_contain_text("“Text”")
    page.get_by_role("checkbox", name="two").check()
    expect(page.locator("h1")).to_have_text("9 rows were read")


def test_only_its_own_page_with_the_token_gets_in(start, tiny_sheet):
    address = httpx.URL(start(*tiny_sheet, opens=False)[1])
    routes = [
        (next(iter(r.methods)), r.path) for r in build_app(Workbench(None, None), "", 0).routes[:-1]
    ]
    with httpx.Client(base_url=address.copy_with(query=None), trust_env=False) as client:
        for method, path in [*routes, ("GET", "/"), ("GET", "/main.js"), ("GET", "/?token=wrong")]:
            assert client.request(method, path).status_code == 401
        assert client.get(address, follow_redirects=True).status_code == 200
        for headers in (
            {"Host": "example.com"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert client.get("/api/state", headers=headers).status_code == 403
        assert client.get("/%2e%2e/guards.py").status_code == 404
        assert client.post("/api/upload?name=../../b.txt", content=b"zinc\noar").status_code == 200
        assert client.get("/api/state").json()["file"] == "_.._b.txt"
