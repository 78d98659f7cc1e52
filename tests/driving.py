"""What a person does on the workbench's page."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"


def go(page, screen):
    page.click(f'nav a[href^="#{screen}"]')
    expect(page.locator(f"main.{screen}-screen")).to_be_visible()


def row_shown(page):
    return int(page.get_attribute(".where", "data-number"))


def type_label(page, label):
    page.keyboard.type(label)
    page.keyboard.press("Enter")


def paste_label(page, label):
    """Enter a label at once, which is quicker than typing it key by key."""
    page.keyboard.insert_text(label)
    page.keyboard.press("Enter")
    if page.locator(".chooser .caution", has_text="Enter makes it").count():
        page.keyboard.press("Enter")


def expect_saved(page, count):
    expect(page.locator("#status")).to_have_text(f"{count:,} labelled · Saved")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, control, value):
    page.get_by_label(control, exact=True).select_option(value)


def show_rows(page, source):
    page.get_by_role("group", name="Which rows").get_by_text(source).click()


def edit_label(page, label, **fields):
    click(page, f"Edit {label}")
    for field, text in fields.items():
        page.locator("dialog").get_by_label(field.title(), exact=True).fill(text)
    click(page, "Save")


def upload(page, button, path):
    page.locator("label.picker", has_text=button).locator("input").set_input_files(path)


def downloaded(page, name, folder):
    go(page, "findings")
    if name not in ("findings.html", "findings.pptx"):
        page.click("text=Other formats")
    with page.expect_download() as download:
        page.click(f'[data-file="{name}"]')
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path
