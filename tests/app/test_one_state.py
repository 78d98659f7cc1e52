"""Every screen and every tab follows every change, and nothing is replaced unseen."""

import re
import shutil

import httpx
from driving import MARKUP, click, downloaded, expect_saved, go, paste_label, row_shown, type_label
from playwright.sync_api import expect
from tiny import read_csv


def edit(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_each_change_and_its_undo_is_seen_from_each_screen(start, page, tiny_sheet):
    address, tabs = start(*tiny_sheet)[1], {}
    shows = {"label": ".options", "rows": "tbody", "findings": ".bars", "labels": "tbody"}
    for screen in shows:
        tabs[screen] = tab = page.context.new_page()
        tab.goto(address)
        go(tab, screen)
    go(page, "labels")

    def expect_labels(present, absent):
        for screen, tab in tabs.items():
            for name, is_there in ((present, True), (absent, False)):
                found = tab.locator(shows[screen]).first.get_by_text(name)
                found = tab.get_by_label(f"Rows of {name}") if screen == "labels" else found
                expect(found.first).to_be_visible() if is_there else expect(found).to_have_count(0)

    def by_dialog(verb, field, text):
        click(page, f"{verb} fruit")
        control = page.locator("dialog").get_by_label(field)
        control.select_option(text) if verb == "Merge" else control.fill(text)
        click(page, verb)

    changes = [
        (lambda: edit(page, "Name of fruit", "food"), "food", "food"),
        (lambda: click(page, "Delete fruit"), "metal", "nothing"),
        (lambda: by_dialog("Merge", "Into", "metal"), "metal", "nothing"),
        (
            lambda: by_dialog("Split", "New labels", "apple pie, pear tart"),
            "apple pie",
            "apple pie",
        ),
    ]
    for make, present, new in changes:
        make()
        expect_labels(present, "fruit")
        click(page, "Undo")
        expect_labels("fruit", new)
    click(page, "Redo")
    expect_labels("apple pie", "fruit")
    click(page, "Undo")
    by_dialog("Move", "Parent", "food")
    expect(tabs["label"].locator(".options")).to_contain_text("food > fruit")

    expect(tabs["rows"].locator(".chip.given")).to_have_count(6)
    tabs["label"].bring_to_front()
    tabs["label"].locator(".option", has_text="boat").click()
    for tab in (page, *tabs.values()):
        expect_saved(tab, 7)
    expect(tabs["findings"].locator(".method")).to_contain_text("labelled 7")
    click(page, "Undo")  # its own last change, and not the other tab's
    expect(tabs["label"].locator(".options")).not_to_contain_text("food")
    expect_saved(page, 7)
    click(tabs["label"], "Undo")
    expect(tabs["findings"].locator(".method")).to_contain_text("labelled 6")


def test_two_tabs_get_different_rows_and_neither_replaces_the_other(start, page, tiny_sheet):
    address = start(*tiny_sheet)[1]
    number, other = row_shown(page), page.context.new_page()
    other.goto(address)
    assert row_shown(other) != number
    go(other, "rows")
    expect(other.locator("main")).to_contain_text("of 60 rows")
    if number > 51:
        click(other, "Next")
    click(other, f"Label row {number}")
    type_label(other, "meta")
    expect_saved(other, 7)
    type_label(page, "boat")
    expect(page.locator("#alerts")).to_contain_text('labelled "metal" elsewhere')
    type_label(page, "fruit")
    expect_saved(page, 8)
    expect(page.locator("#alerts")).to_contain_text("elsewhere")

    for tab in (page, other):
        go(tab, "labels")
    page.get_by_label("Description of boat").fill("ships")
    edit(other, "Description of boat", "rafts")
    expect(other.locator("#status")).to_contain_text("Saved")
    page.keyboard.press("Enter")
    expect(page.locator("#alerts")).to_contain_text('"boat" has just been changed')
    edit(page, "New labels", "Boat")
    edit(page, "Name of metal", "BOAT")
    expect(page.locator("#alerts")).to_contain_text("use Merge")
    expect(page.get_by_label("Description of boat")).to_have_value("rafts")
    expect(page.get_by_label("Name of metal")).to_have_value("metal")


def test_quick_keys_land_on_their_rows_and_survive_a_kill_with_their_undo(
    start, page, tiny_sheet, tmp_path
):
    before, (process, _) = (tmp_path / "a.csv").read_bytes(), start(*tiny_sheet)
    typed = {}
    for at in range(12):
        typed[row_shown(page)] = label = f"{MARKUP}{'xyz'[at % 3] * 3}"
        paste_label(page, label)
    expect_saved(page, 18)
    process.kill()
    process.wait()
    start(*tiny_sheet)
    expect_saved(page, 18)
    page.keyboard.press("Control+z")
    expect_saved(page, 17)
    expect(page.locator(".where")).to_have_text(f"Row {typed.popitem()[0]}")
    rows = read_csv(downloaded(page, "labelled.csv", tmp_path))
    assert {at: row["label"] for at, row in enumerate(rows, 2) if MARKUP in row["label"]} == typed
    assert (tmp_path / "a.csv").read_bytes() == before


def test_labels_and_an_undo_while_the_server_is_gone_are_kept_in_order(start, page, tiny_sheet):
    process, address = start(*tiny_sheet)
    row_shown(page)
    process.kill()
    process.wait()
    for key in ("1", "1", "Control+z"):
        page.keyboard.press(key)
    port = httpx.URL(address).port
    expect(page.locator("#alerts")).to_contain_text(re.compile(f"--port {port},.*3 changes will"))
    address = start(*tiny_sheet, port=port, opens=False)[1]
    other = page.context.new_page()
    other.goto(address)
    expect(page.locator("#alerts")).to_be_empty()
    for tab in (page, other):
        expect_saved(tab, 7)


def test_a_download_says_which_changes_it_lacks_until_they_are_saved(
    start, page, tiny_sheet, tmp_path
):
    start(*tiny_sheet)
    number, project = row_shown(page), tmp_path / "a.csv.handful"
    away = project.rename(tmp_path / "away")
    paste_label(page, "boat")
    expect(page.locator("#alerts")).to_contain_text("1 change will be saved")
    downloaded(page, "labels.csv", tmp_path)
    expect(page.locator(".floating")).to_contain_text("It lacks 1 change")
    away.rename(project)
    expect_saved(page, 7)
    assert read_csv(downloaded(page, "labelled.csv", tmp_path))[number - 2]["label"] == "boat"
    expect(page.locator(".floating")).to_contain_text("Downloaded a-labelled.csv")
    expect(page.locator(".floating")).not_to_contain_text("It lacks")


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
