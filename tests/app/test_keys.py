"""Keys and clicks do what they say, once."""

from driving import click, downloaded, expect_saved, go, row_shown, type_label
from playwright.sync_api import expect
from tiny import read_csv, write_csv


def press(page, **event):
    page.dispatch_event(".finder", "keydown", event)


def test_slips_make_no_label_and_every_keyboard_works(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet)
    row_shown(page)
    page.locator(".option").first.dblclick()
    expect_saved(page, 7)
    type_label(page, "metla")
    expect(page.locator(".chooser")).to_contain_text("Did you mean")
    page.keyboard.press("Enter")
    expect_saved(page, 8)
    page.keyboard.type("bo")
    press(page, key="Enter", keyCode=229)  # Safari's, which only ends a composed word
    expect(page.locator(".finder")).to_have_value("bo")
    page.keyboard.press("Escape")
    press(page, key="é", code="Digit2")
    expect_saved(page, 9)
    for count, key in ((8, "я"), (7, "Z")):
        press(page, key=key, code="KeyZ", ctrlKey=True)
        press(page, key=key, code="KeyZ", ctrlKey=True, repeat=True)
        expect_saved(page, count)
    page.keyboard.press("Control+Shift+z")
    expect_saved(page, 8)
    assert page.locator(".option").count() == 3

    number = row_shown(page)
    type_label(page, "boat")
    page.keyboard.press("Control+z")
    type_label(page, "two fa")
    expect_saved(page, 9)
    go(page, "labels")
    page.get_by_label("New labels").fill("2fa")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of 2fa")).to_be_visible()
    go(page, "label")
    row_shown(page)
    expect(page.locator(".hints")).not_to_contain_text("1–9")
    type_label(page, "1")
    expect(page.locator(".chooser")).to_contain_text("Press Enter again")
    assert read_csv(downloaded(page, "labelled.csv", tmp_path))[number - 2]["label"] == "two fa"


def test_several_labels_a_row(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet, "--multi-label")
    number = row_shown(page)
    for label in ("boat", "old, worn", "metal", "", ""):
        type_label(page, label)
    expect_saved(page, 7)
    go(page, "rows")
    page.get_by_label("Source").select_option("person")
    click(page, f"Take metal off row {number}")
    page.get_by_label("Source").select_option("model")
    expect(page.locator(".chip.given")).to_have_count(0)
    page.get_by_label("All rows on this page").check()
    ticked = page.locator("tbody input:checked").count()
    page.get_by_text("Confirm predictions").dblclick()
    expect_saved(page, 7 + ticked)
    cell = read_csv(downloaded(page, "labelled.csv", tmp_path))[number - 2]["label"]
    assert cell == "boat; old, worn"


def test_long_foreign_and_skipped_rows(start, page, tiny_encoder, tmp_path):
    texts = ["Straße café " + "oar " * 6000 + "THE END", "iPhone هاتفي لا يعمل منذ يومين"]
    write_csv(tmp_path / "a.csv", [["text"], *([text] for text in texts)])
    start("a.csv", "--encoder", tiny_encoder, "--labels", "boat, metal")
    page.get_by_label("Which rows").select_option("useful")
    for _ in texts:
        if row_shown(page) == 2:
            page.focus(".finder")
            page.keyboard.press("PageDown")
            assert page.eval_on_selector(".row", "row => row.scrollTop") > 0
            page.click("text=Show all of it")
            expect(page.locator(".text")).to_contain_text("THE END")
        else:
            expect(page.locator(".text")).to_have_attribute("dir", "rtl")
        click(page, "Skip")
    click(page, "See the skipped rows")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("searchbox").fill("strasse CAFE")
    expect(page.locator("tbody tr")).to_have_count(1)
    click(page, "Label row 2")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("me")
    expect_saved(page, 0)
    page.keyboard.press("Enter")
    expect_saved(page, 1)
    assert page.evaluate("document.activeElement !== document.body")
