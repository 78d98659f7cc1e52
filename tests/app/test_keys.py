"""Keys and clicks do what they say, once."""

import re

from driving import (
    choose,
    click,
    downloaded,
    edit_label,
    expect_saved,
    go,
    row_shown,
    show_rows,
    type_label,
)
from playwright.sync_api import expect
from tiny import rated_rows, read_csv, write_csv

from handful import Project

SELECT = """(words) => {
  const comment = document.querySelector(".comment");
  const walker = document.createTreeWalker(comment, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(words));
  const node = walker.currentNode, start = node.data.indexOf(words);
  getSelection().setBaseAndExtent(node, start, node, start + words.length);
}"""


def press(page, **event):
    page.dispatch_event(".finder", "keydown", event)


def test_slips_make_no_label_and_every_keyboard_works(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet)
    row_shown(page)
    page.locator(".option").first.dblclick()
    expect_saved(page, 7)
    for count, slip in enumerate(("metla", "fruti", "03"), 8):
        type_label(page, slip)
        expect(page.locator(".chooser")).to_contain_text("Did you mean")
        page.keyboard.press("Enter")
        expect_saved(page, count)
    page.keyboard.type("bo")
    for key in ("Enter", "Escape"):  # These only end a composed word.
        press(page, key=key, keyCode=229)
    expect(page.locator(".finder")).to_have_value("bo")
    page.keyboard.press("Escape")
    press(page, key="č", code="Digit2")
    expect_saved(page, 10)
    page.keyboard.insert_text("１")
    page.keyboard.press("Enter")
    expect_saved(page, 11)
    for count, key in ((10, "я"), (9, "Z")):
        press(page, key=key, code="KeyZ", ctrlKey=True)
        press(page, key=key, code="KeyZ", ctrlKey=True, repeat=True)
        expect_saved(page, count)
    page.keyboard.press("Control+Shift+z")
    expect_saved(page, 10)
    assert page.locator(".option").count() == 3

    choose(page, "Rows to show", "random")
    number = row_shown(page)
    page.keyboard.press("1")
    expect_saved(page, 11)
    type_label(page, "two fa")
    expect(page.locator(".chooser")).to_contain_text(
        re.compile(r"random rows? will be asked again")
    )
    page.keyboard.press("Control+z")  # It takes back the typing.
    page.keyboard.press("Escape")
    page.keyboard.press("Control+z")
    type_label(page, "two fa")
    page.keyboard.press("Enter")
    expect_saved(page, 11)
    go(page, "codebook")
    page.get_by_label("Add topics").fill("2fa")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Edit 2fa")).to_be_visible()
    go(page, "label")
    row_shown(page)
    expect(page.locator(".option kbd")).to_have_count(0)
    type_label(page, "7")
    expect(page.locator(".chooser")).to_contain_text("Enter makes")
    assert read_csv(downloaded(page, "labelled.csv", tmp_path))[number - 2]["label"] == "two fa"


def test_a_labels_key_never_moves(start, page, tiny_sheet):
    start(*tiny_sheet, "--labels", ", ".join(f"{letter} team" for letter in "jihgfedc"))

    def keys():
        go(page, "label")
        row_shown(page)
        options = page.locator(".option:has(kbd)").all_text_contents()
        return {option[1:]: option[0] for option in options}

    before = keys()
    go(page, "codebook")
    edit_label(page, "i team", name="aardvark", theme="zoo")
    click(page, "Edit h team")
    click(page, "Delete")
    expect(page.locator(".floating")).to_contain_text("Deleted")
    after = keys()
    assert (len(after), after.pop("aardvark")) == (9, before["i team"])
    (heir,) = after.keys() - before.keys()
    assert after.pop(heir) == before["h team"]
    assert after.items() <= before.items()
    go(page, "codebook")
    page.keyboard.press("Control+z")
    expect(page.locator(".floating")).to_contain_text('Undid deleting "h team"')


def test_several_labels_a_row_are_chips_that_an_undo_brings_back(start, page, tiny_sheet, tmp_path):
    start(*tiny_sheet, "--multi-label")
    choose(page, "Rows to show", "random")
    expect(page.locator(".tag.random")).to_be_visible()
    number, chips = row_shown(page), page.locator(".chip.big b")
    for label in ("boat", "old, worn", "metal", "boat"):
        type_label(page, label)
    expect(chips).to_have_text(["boat", "old, worn", "metal"])
    page.keyboard.press("Enter")
    expect(page.locator(".last")).to_contain_text(re.compile(f"Saved Row {number}.*old, worn"))
    page.keyboard.press("Control+z")
    expect(chips).to_have_text(["boat", "old, worn", "metal"])
    page.keyboard.press("Enter")
    expect_saved(page, 7)
    go(page, "review")
    show_rows(page, "Yours")
    page.click(f'a[data-number="{number}"]')
    click(page, "Remove metal")
    click(page, "Save labels")
    show_rows(page, "The model’s")
    expect(page.locator("tbody .chip.given")).to_have_count(0)
    page.get_by_label("Tick all rows on this page").check()
    ticked = page.locator("tbody input:checked").count()
    page.get_by_text("Confirm predictions").dblclick()
    expect_saved(page, 7 + ticked)
    cell = read_csv(downloaded(page, "labelled.csv", tmp_path))[number - 2]["label"]
    assert cell == "boat; old, worn"


def test_tones_and_passages_are_given_by_key_and_saved(start, page, tmp_path):
    start()
    click(page, "Try an example")
    expect(page.locator(".precision")).to_be_visible()
    choose(page, "Rows to show", "random")
    expect(page.locator(".tag.random")).to_be_visible()
    assert "recommend" not in page.inner_text(".labeller")
    expect(page.locator(".labeller :is(mark, .chip, .chance)")).to_have_count(0)
    blind, words = row_shown(page), page.text_content(".comment").split()
    page.keyboard.press("-")
    expect(page.locator(".chooser")).to_contain_text("Choose a topic first")
    page.click('nav a[href^="#label"]')  # The keys work from there too.
    for key in ("9", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".chooser")).to_contain_text("has no tone")
    for key in "-1*":
        page.keyboard.press(key)
    page.evaluate(SELECT, words[1][:-1] or words[1])
    page.dispatch_event(".comment", "pointerup")
    page.keyboard.press("Enter")
    choose(page, "Rows to show", "useful")
    expect(page.locator(".chip.big.model").first).to_be_visible()
    useful, names = row_shown(page), page.locator(".chip.big .name").all_text_contents()
    page.wait_for_timeout(300)  # An earlier Enter would be taken as meant for the row before.
    page.keyboard.press("Enter")
    expect_saved(page, 142)
    cells = [row["label"] for row in read_csv(downloaded(page, "labelled.csv", tmp_path))]
    assert re.fullmatch(r'Noise \(negative\); Staff \(mixed\): "\w+"', cells[blind - 2])
    saved = re.sub(r" \((\w+)\)", r"\1the model's", cells[useful - 2])
    assert saved.split("; ") == names

    go(page, "review")
    page.get_by_role("link", name="R0001").click()
    expect(page.locator(".drawer .finder")).to_be_focused()
    for key in "9-":
        page.keyboard.press(key)
    page.get_by_role("link", name="R0003").click()  # Opening another row saves the edit.
    expect(page.locator("tbody tr", has_text="R0001")).to_contain_text("Noise")
    edited = page.locator("tbody tr", has_text="R0003")
    expect(edited.locator(".chip.given.mixed", has_text="Noise")).to_have_count(0)
    expect(page.locator(".drawer h2")).to_have_text("R0003")
    for key in "9*":
        page.keyboard.press(key)
    page.click(".brand")  # Leaving the project saves the edit too.
    expect(page.locator(".recent")).to_be_visible()
    page.go_back()
    expect(edited.locator(".chip.given.mixed", has_text="Noise")).to_have_count(1)


def test_enter_saves_after_a_click_and_not_from_habit_after_no_topic(start, page):
    start()
    click(page, "Try an example")
    expect(page.locator(".precision")).to_be_visible()
    choose(page, "Rows to show", "useful")
    expect(page.locator(".chip.big.model").first).to_be_visible()
    page.keyboard.press("0")
    page.wait_for_timeout(400)
    page.keyboard.press("Enter")
    expect_saved(page, 141)
    for key in "1-2-3-":
        page.keyboard.press(key)
    page.locator(".chip.big .remove").first.click()
    page.keyboard.press("Enter")
    expect_saved(page, 142)


def test_a_context_column_is_given_with_the_sheet_and_kept(start, page, tiny_encoder, tmp_path):
    rows, labels = rated_rows(10)
    cells = [
        [*row.values(), label if at % 3 < 2 else ""]
        for at, (row, label) in enumerate(zip(rows, labels, strict=True))
    ]
    write_csv(tmp_path / "a.csv", [["text", "stars", "label"], *cells])
    start("a.csv", "--encoder", tiny_encoder, "--context-column", "stars")
    row_shown(page)
    type_label(page, "boat")
    expect_saved(page, 21)
    model = Project(tmp_path / "a.csv.handful").fit()
    assert [*model.context_column] == ["stars"]


def test_long_and_foreign_rows_can_be_read_skipped_and_found_again(
    start, page, tiny_encoder, tmp_path
):
    long = f"Straße café https://example.com/{'a' * 400} " + "oar " * 6000 + "THE END"
    write_csv(tmp_path / "a.csv", [["text"], [long], ["iPhone هَاتِفِي لا يعمل منذ أسبوع"]])
    start("a.csv", "--encoder", tiny_encoder, "--labels", "boat, metal")
    choose(page, "Rows to show", "useful")
    for _ in range(2):
        if row_shown(page) == 2:
            page.focus(".finder")
            page.keyboard.press("PageDown")
            assert page.eval_on_selector(".comment", "text => text.scrollTop") > 0
            page.click("text=Show all of it")
            expect(page.locator(".comment")).to_contain_text("THE END")
            expect(page.get_by_text("Save and next")).to_be_in_viewport()
        else:
            expect(page.locator(".comment")).to_have_attribute("dir", "rtl")
        click(page, "Skip")
    page.click("text=See the skipped rows")
    expect(page.locator("tbody tr", has_text="You skipped it")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for words, number in (("هاتفي اسبوع", "3"), ("strasse CAFE", "2")):
        page.get_by_role("searchbox").fill(words)
        expect(page.locator("tbody a")).to_have_text([f"Row {number}"])
    page.locator("tbody a").press("Enter")
    expect(page.locator(".drawer .finder")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.type("me")
    expect_saved(page, 0)
    page.keyboard.press("Enter")
    expect_saved(page, 1)
    assert page.evaluate("document.activeElement !== document.body")


def test_the_next_row_is_hidden_while_keys_wait_for_an_undone_one(start, page, tiny_sheet):
    start(*tiny_sheet)
    number, requests = row_shown(page), []
    type_label(page, "boat")
    expect_saved(page, 7)
    page.route("**/undo*", lambda route: requests.append(route))
    with page.expect_request("**/undo*"):
        page.keyboard.press("Control+z")
    expect(page.locator(".labeller .comment")).to_be_hidden()
    requests[0].continue_()
    expect(page.locator(".labeller .comment")).to_be_visible()
    assert row_shown(page) == number
