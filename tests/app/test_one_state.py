"""Every screen and every tab follows every change, and nothing is replaced unseen."""

import re
import shutil

import httpx
from driving import (
    MARKUP,
    choose,
    click,
    downloaded,
    edit_label,
    expect_saved,
    go,
    paste_label,
    row_shown,
    show_rows,
    type_label,
)
from playwright.sync_api import expect
from tiny import read_csv


def test_each_change_and_its_undo_is_seen_from_each_screen(start, page, tiny_sheet):
    address, tabs = start(*tiny_sheet)[1], {}
    shows = {"label": ".options", "review": "tbody", "findings": ".plot", "codebook": ".book"}
    for screen in shows:
        tabs[screen] = tab = page.context.new_page()
        tab.goto(address)
        go(tab, screen)
    go(page, "codebook")

    def expect_labels(present, absent):
        for screen, tab in tabs.items():
            shown = tab.locator(f"main {shows[screen]}").first
            expect(shown).to_contain_text(present)
            expect(shown).not_to_contain_text(absent)

    def by_dialog(way, button, fill=lambda dialog: None):
        click(page, "Edit fruit")
        click(page, way)
        fill(page.locator("dialog"))
        click(page, button)

    def merge():
        by_dialog("Merge", "Merge them", lambda dialog: choose(dialog, "Into", "metal"))

    def split():
        by_dialog("Split", "Split it", lambda d: d.get_by_label("New topics").fill("pie, tart"))

    changes = [
        (lambda: edit_label(page, "fruit", name="food"), "food", "food"),
        (lambda: by_dialog("Edit", "Delete"), "metal", "nothing"),
        (merge, "metal", "nothing"),
        (split, "metal", "pie"),
    ]
    for make, present, new in changes:
        make()
        expect_labels(present, "fruit")
        click(page, "Undo")
        expect_labels("fruit", new)
    click(page, "Redo")
    expect(tabs["label"].locator(".options")).to_contain_text("pie")
    click(page, "Undo")
    edit_label(page, "fruit", theme="food")
    expect(tabs["label"].get_by_role("group", name="food")).to_contain_text("fruit")

    expect(tabs["review"].locator(".chip.given")).to_have_count(6)
    tabs["label"].bring_to_front()
    tabs["label"].locator(".option", has_text="boat").click()
    for tab in (page, *tabs.values()):
        expect_saved(tab, 7)
    expect(tabs["findings"].locator(".headline")).to_contain_text("7 labelled")
    click(page, "Undo")  # This undoes its own last change, and not the other tab's.
    expect(tabs["label"].locator(".options")).not_to_contain_text("food")
    expect_saved(page, 7)
    click(tabs["review"], "Undo")  # It has none of its own, so it takes the last one.
    expect(tabs["review"].locator(".floating")).to_contain_text("Undid labelling row")
    expect(tabs["findings"].locator(".headline")).to_contain_text("6 labelled")


def test_the_address_keeps_filters_through_a_reload_a_rename_and_back(start, page, tiny_sheet):
    start(*tiny_sheet)
    choose(page, "Precision wanted", "0.03")
    go(page, "findings")
    page.get_by_label("Quotes").uncheck()
    go(page, "review")
    page.get_by_label("Topic", exact=True).select_option(label="fruit")
    show_rows(page, "Yours")
    go(page, "codebook")
    edit_label(page, "fruit", name="food")
    page.go_back()
    page.reload()
    expect(page.locator("tbody .chip")).to_have_text(["food", "food"])
    go(page, "label")
    expect(page.get_by_label("Precision wanted").last).to_have_value("0.03")
    go(page, "findings")
    expect(page.get_by_label("Quotes")).not_to_be_checked()


def test_the_rows_of_a_split_label_come_first_and_are_listed(start, page, tiny_sheet):
    start(*tiny_sheet)
    go(page, "codebook")
    click(page, "Edit fruit")
    click(page, "Split")
    page.get_by_label("New topics").fill("pie, tart")
    page.keyboard.press("Enter")
    go(page, "review")
    show_rows(page, "Waiting")
    expect(page.locator("tbody tr", has_text="Its label was split")).to_have_count(2)
    go(page, "label")
    for _ in range(2):
        expect(page.locator(".tag.split")).to_contain_text("fruit")
        type_label(page, "pie")
    expect_saved(page, 6)


def test_two_tabs_get_different_rows_and_neither_replaces_the_other(start, page, tiny_sheet):
    address = start(*tiny_sheet)[1]
    number, other = row_shown(page), page.context.new_page()
    other.goto(address)
    assert row_shown(other) != number
    go(other, "review")
    expect(other.locator("main")).to_contain_text("of 60 rows")
    if number > 51:
        other.click("text=Next")
    other.click(f'a[data-number="{number}"]')
    expect(other.locator(".drawer .finder")).to_be_focused()
    type_label(other, "meta")
    expect_saved(other, 7)
    type_label(page, "boat")
    expect(page.locator("#alerts")).to_contain_text('labelled "metal" elsewhere')
    type_label(page, "fruit")
    expect_saved(page, 8)
    expect(page.locator("#alerts")).to_contain_text("elsewhere")

    for tab in (page, other):
        go(tab, "codebook")
    click(page, "Edit boat")
    page.get_by_label("Description").fill("ships")
    edit_label(other, "boat", description="rafts")
    expect(other.locator(".floating")).to_contain_text("Saved")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text('"boat" has just been changed')
    expect(page.get_by_label("Description")).to_have_value("ships")
    click(page, "Close")
    edit_label(page, "metal", name="BOAT")
    expect(page.locator("dialog")).to_contain_text("use Merge")
    expect(page.locator(".book tr", has_text="boat")).to_contain_text("rafts")


def test_each_tab_keeps_its_question(start, page, tiny_sheet):
    address = start(*tiny_sheet)[1]
    number, other = row_shown(page), page.context.new_page()
    other.goto(address)
    go(other, "data")
    click(other, "Another question")
    type_label(other, "mood")
    expect_saved(other, 0)
    expect(page.locator("#file")).to_have_text("a.csv · label")
    assert row_shown(page) == number
    type_label(page, "boat")
    expect_saved(page, 7)
    for tab, count in ((other, 0), (page, 7)):
        tab.reload()
        expect_saved(tab, count)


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
    number, _ = typed.popitem()
    expect(page.locator(".where")).to_have_text(f"Row {number}")
    expect(page.locator(".floating")).to_contain_text(f"Undid labelling row {number}.")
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


def test_an_unsent_change_is_made_to_its_own_sheet(start, page, tiny_sheet, tmp_path):
    process, address = start(*tiny_sheet)
    row_shown(page)
    process.kill()
    process.wait()
    page.keyboard.press("1")
    shutil.copy(tmp_path / "a.csv", tmp_path / "b.csv")
    address = start("b.csv", *tiny_sheet[1:], port=httpx.URL(address).port, opens=False)[1]
    (other := page.context.new_page()).goto(address)
    for tab, name, count in ((page, "a.csv", 7), (other, "b.csv", 6)):
        expect(tab.locator("#file")).to_have_text(name)
        expect_saved(tab, count)
