"""The workbench in Chromium, served from the contents of a built wheel."""

import os
from contextlib import ExitStack

import pytest
from driving import MARKUP
from tiny import tiny_rows, write_csv

from handful.bench.workbench import chromium, running_workbench


@pytest.fixture(scope="module")
def browser():
    """Launch Chromium for one file only, since a thread can drive one Playwright at a time."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Open a tab with cookies and storage of its own."""
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def start(wheel, page, tmp_path):
    """Return a function that starts the workbench and opens its page.

    The test fails if a script on the page fails, or asks another host for anything.
    """
    faults, urls = [], []
    page.context.on("weberror", lambda error: faults.append(error.error))
    page.context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.accept()))
    page.context.on("request", lambda request: urls.append(request.url))
    page.context.set_default_timeout(30_000)
    with ExitStack() as stack:

        def started(*arguments, port=0, opens=True, variables=wheel):
            running = running_workbench(
                *arguments, "--port", port, cwd=tmp_path, env=os.environ | variables
            )
            process, address = stack.enter_context(running)
            stack.callback(process.kill)  # A gentle stop would wait for the page's last request.
            if opens:
                page.goto(address)
            return process, address

        yield started
    assert not faults
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in urls)


@pytest.fixture
def tiny_sheet(tmp_path, tiny_encoder):
    """Write sixty rows, of which six have a label, and return the arguments that open them."""
    texts, labels = tiny_rows(20)
    rows = [[text, labels[at] if at % 20 < 2 else "", MARKUP] for at, text in enumerate(texts)]
    write_csv(tmp_path / "a.csv", [["text", "label", MARKUP], *rows])
    return "a.csv", "--encoder", tiny_encoder
