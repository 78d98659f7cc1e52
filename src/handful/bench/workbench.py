"""The workbench in a real browser, with true labels standing in for the person."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from handful.bench.scale import running_megabytes
from handful.bench.tasks import Rows
from handful.core.errors import HandfulError
from handful.core.labels import ordered
from handful.tables.table import Table
from handful.tables.writing import write_table

_KEYS, _PAUSE_SECONDS, _LONGEST_SECONDS, _TEAMS = 80, 0.3, 3600, 6
_IDLE = """() => document.body.dataset.current === "true"
  && !document.querySelector('.busy, [aria-busy="true"]')"""
_COUNTED = '.findings-screen .loaded[aria-busy="false"]'
# In the page: the time from each key to the frame with the next row, and to new predictions.
_TIMER = """() => {
  window.times = [];
  addEventListener("keydown", async (event) => {
    if (event.key !== "Enter") return;
    const card = document.querySelector(".labeller"), row = card.dataset.key;
    const data = document.body.dataset, revision = data.revision;
    const until = async (isDone) => {
      do await new Promise(requestAnimationFrame); while (!isDone());
      return (performance.now() - event.timeStamp) / 1000;
    };
    times.push([await until(() => card.dataset.key !== row),
                await until(() => data.revision !== revision && data.current === "true")]);
  }, true);
}"""


@contextmanager
def running_workbench(
    *arguments: object, **options: Any
) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """`handful label` in a process of its own, and the address that it printed."""
    command = [sys.executable, "-m", "handful", "label", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert process.stdout is not None
            if not (address := process.stdout.readline().strip()):
                raise HandfulError("The workbench did not start.")
            yield process, address
        finally:
            process.terminate()


@contextmanager
def chromium() -> Iterator[Any]:
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None or find_spec("playwright") is None:
        raise HandfulError("This needs Chromium on the PATH, and: pip install playwright")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=found) as browser,
    ):
        yield browser


def time_workbench(rows: Rows, encoder: str) -> dict[str, float]:
    """Seconds, but for the memory. The vectors are kept in the user's cache."""
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        sheet, page = Path(folder, "sheet.csv"), browser.new_page(bypass_csp=True)
        page.set_default_timeout(1000 * _LONGEST_SECONDS)
        cells = ([text, f"team {at % _TEAMS}"] for at, text in enumerate(rows.texts))
        write_table(Table.of("", ["text", "team"], cells), sheet, "csv")
        names = ", ".join(f'"{label}"' for label in ordered(rows.labels))
        options = sheet, "--port", 0, "--encoder", encoder, "--labels", names
        with running_workbench(*options) as (process, address):
            page.goto(address)
            page.wait_for_function("/^\\d/.test(document.querySelector('#status').textContent)")
            page.evaluate(_TIMER)
            for done in range(1, _KEYS + 1):
                number = int(page.inner_text(".where").split()[1])
                page.keyboard.type(str(rows.labels[number - 2]))
                page.keyboard.press("Enter")
                page.wait_for_function(f"times.length === {done}")
                time.sleep(_PAUSE_SECONDS)
            (_, usual), (next_row, predictions) = np.percentile(page.evaluate("times"), [50, 95], 0)
            page.wait_for_function(_IDLE)
            counts = _seconds_until_idle(page, lambda: page.click('nav a[href="#findings"]'))
            compare = page.get_by_label("Compare by")
            breakdown = _seconds_until_idle(page, lambda: compare.select_option("team"))
            page.click('nav a[href="#label"]')
            page.locator(".option").first.click()
            page.wait_for_function(
                "document.querySelector('#status').textContent.includes('Saved')"
            )
            began = time.perf_counter()
            page.click('nav a[href="#findings"]')
            page.wait_for_selector(_COUNTED)
            recount = time.perf_counter() - began
            page.wait_for_function(_IDLE)
            refit = time.perf_counter() - began
            peak = running_megabytes(process.pid)
        began = time.perf_counter()
        with running_workbench(*options) as (_, address):
            page.goto(address)
            page.wait_for_selector(".labeller")
            reopening = time.perf_counter() - began
    figures = {
        "Next row, 95th percentile, s": next_row,
        "New predictions, median, s": usual,
        "New predictions, 95th percentile, s": predictions,
        "Findings after a pause, s": counts,
        "A breakdown, s": breakdown,
        "Findings straight after a label, s": recount,
        "The same, from a model that has learned that label, s": refit,
        "Reopening, s": reopening,
    }
    return figures | ({"Peak memory, MB": peak} if peak else {})


def _seconds_until_idle(page: Any, act: Callable[[], object]) -> float:
    began = time.perf_counter()
    act()
    page.wait_for_selector(".findings-screen")
    page.wait_for_function(_IDLE)
    return time.perf_counter() - began
