"""A file is previewed, with its columns' roles, and nothing is saved until it is accepted."""

import re

import pptx
from driving import choose, click, downloaded, expect_saved, go, upload
from playwright.sync_api import expect
from tiny import tiny_rows, write_csv

from handful import Project
from handful.actions.example import example_table

DROP = """async ([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true });
  document.querySelector("h1").dispatchEvent(drop);
}"""


def reviews(path, start, end, labelled=0):
    """Write rows of the example, with some placeholders, and dates that are ambiguous."""
    rows = [
        [*row.cells[:5], f"0{1 + at % 9}/0{1 + at % 3}/2026", at % 4]
        for at, row in enumerate(example_table(labelled).rows)
    ]
    for row in rows[::10]:
        row[1:3] = "No comment given", ""
    return write_csv(
        path, [["id", "review", "label", "recommend", "trip", "day", "mood"], *rows[start:end]]
    )


def test_roles_are_kept_and_the_slides_are_what_is_shown(start, page, tmp_path):
    start()
    upload(page, "Choose a file", reviews(tmp_path / "book v1.2.csv", 0, 200, labelled=60))
    roles = {"id": "id", "review": "text", "recommend": "score", "trip": "group", "day": "date"}
    for column, role in roles.items():
        expect(page.get_by_label(f"Role of {column}")).to_have_value(role)
    expect(page.get_by_role("button", name="Topics with tones")).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(page.locator(".noticed")).to_contain_text("20 rows say only “No comment given”")
    choose(page, "Role of trip", "score")
    expect(page.locator("main")).to_contain_text('"trip" holds no scores')
    choose(page, "Role of trip", "ignored")
    choose(page, "Role of mood", "score")
    choose(page, "Dates", "true")
    expect(page.locator(".noticed")).to_contain_text("written day first")
    assert not [*tmp_path.parent.rglob("book*.handful")]
    click(page, "Import 200 rows")
    go(page, "findings")
    expect(page.locator(".report")).to_contain_text("Base: 180 reviews, from January 2026 to March")
    expect(page.locator(".headline")).to_contain_text("Mean score 1.5")
    expect(page.get_by_label("Compare by").last).not_to_contain_text("trip")
    choose(page, "Rows", "mood")
    choose(page, "is", "1")
    expect(page.locator(".report")).to_contain_text("Base: 50 reviews")
    deck = downloaded(page, "findings.pptx", tmp_path)
    assert deck.name == "book v1.2-findings.pptx"
    assert pptx.Presentation(deck).slides[0].shapes.title.text == page.inner_text(".report h1")
    page.locator(".brief a").first.click()
    expect(page.get_by_label("Tone", exact=True)).to_have_value("positive")
    expect(page.locator("tbody td.number").first).to_have_text("1")
    assert {*page.locator("tbody td.number").all_inner_texts()} == {"1"}


def test_a_next_export_or_the_same_file_is_a_choice(start, page, tiny_encoder, tmp_path):
    january, february = reviews(tmp_path / "jan.csv", 0, 50), reviews(tmp_path / "feb.csv", 40, 90)
    start("jan.csv", "--encoder", tiny_encoder)
    expect(page.locator("h1")).to_have_text("50 rows from jan.csv")
    page.evaluate(DROP, ["feb.csv", february.read_text("utf-8-sig")])
    click(page, "Add it to that project")
    expect(page.locator(".title")).to_contain_text("40 new rows, and 10 that the project has")
    assert Project(tmp_path / "jan.csv.handful").contents().batches == {"jan": 50}
    click(page, "Add 40 rows")
    expect(page.locator("h1")).to_have_text(re.compile("90 rows from jan.csv and 1 more"))
    page.click(".brand")
    upload(page, "Choose a file", january)
    expect(page.locator(".related")).to_contain_text("a project of this very file")
    click(page, "Import 50 rows")
    expect_saved(page, 0)
    page.click(".brand")
    expect(page.locator(".recent tbody td:first-of-type")).to_have_text(["50", "90"])


def test_a_column_called_batch_and_the_imports_each_have_a_filter(
    start, page, tiny_encoder, tmp_path
):
    rows = [[text, "xy"[at % 2], "abc"[at % 3]] for at, text in enumerate(tiny_rows(20)[0])]
    write_csv(tmp_path / "jan.csv", [["text", "batch", "team"], *rows[:40]])
    write_csv(tmp_path / "feb.csv", [["text", "batch", "team"], *rows[40:]])
    start("jan.csv", "--encoder", tiny_encoder)
    upload(page, "Add an export", tmp_path / "feb.csv")
    click(page, "Add 20 rows")
    expect(page.locator("h1")).to_contain_text("60 rows")
    go(page, "review")
    expect(page.locator(".filters option:first-child")).to_have_text(
        ["Any topic", "batch", "team", "handful_batch"]
    )
    choose(page, "handful_batch", "feb")
    expect(page.locator(".foot")).to_contain_text("of 20 rows")
    choose(page, "batch", "x")
    expect(page.locator(".foot")).to_contain_text("of 10 rows")
