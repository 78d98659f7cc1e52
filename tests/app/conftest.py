"""The workbench in Chromium, served from the contents of a built wheel."""

import os
from contextlib import ExitStack

import pytest
from driving import MARKUP
from tiny import tiny_rows, write_csv

from handful.bench.workbench import chromium, running_workbench


@pytest.fixture(scope="module")
def browser():
    """For one file only, since a thread can drive just one Playwright at a time."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A tab with cookies and storage of its own."""
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def start(wheel, page, tmp_path):
    """Starts the workbench, and opens its page. No script of it may fail, or reach elsewhere."""
    faults, asked = [], []
    page.context.on("weberror", lambda error: faults.append(error.error))
    page.context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.accept()))
    page.context.on("request", lambda request: asked.append(request.url))
    page.context.set_default_timeout(30_000)
    with ExitStack() as stack:

        def started(*arguments, port=0, opens=True, variables=wheel):
            running = running_workbench(
                *arguments, "--port", port, cwd=tmp_path, env=os.environ | variables
            )
            process, address = stack.enter_context(running)
            stack.callback(process.kill)  # a gentle stop would wait for the page's last request
            if opens:
                page.goto(address)
            return process, address

        yield started
    assert not faults
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in asked)


@pytest.fixture
def tiny_sheet(tmp_path, tiny_encoder):
    """Sixty rows, of which six have a label."""
    rows = [
        [t, y * (at % 20 < 2), MARKUP] for at, (t, y) in enumerate(zip(*tiny_rows(20), strict=True))
    ]
    write_csv(tmp_path / "a.csv", [["text", "label", MARKUP], *rows])
    return "a.csv", "--encoder", tiny_encoder
