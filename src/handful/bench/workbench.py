"""Timings of the workbench in a real browser, with true labels standing in for the person."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from handful.bench.scale import running_megabytes
from handful.bench.whole_sheets import WholeSheet
from handful.core.answers import Answer, AnswerKind
from handful.core.errors import HandfulError
from handful.core.labels import ordered
from handful.tables.table import Table
from handful.tables.writing import write_table

_KEYS, _PAUSE_SECONDS, _LONGEST_SECONDS, _TEAMS = 80, 0.3, 3600, 6
_KIND_FLAGS = {
    AnswerKind.ONE: [],
    AnswerKind.SEVERAL: ["--multi-label"],
    AnswerKind.TONES: ["--tones"],
}
_TONE_KEYS = {"positive": "+", "negative": "-", "neutral": "=", "mixed": "*", None: "="}
_IDLE = """() => document.querySelector("main").dataset.current === "true"
  && !document.querySelector('.busy, [aria-busy="true"]')"""
_COUNTED = '.findings-screen .loaded[aria-busy="false"]'
# This script times from the next key press to the frame with the next row, and to new predictions.
_TIMER = """() => addEventListener("keydown", async (event) => {
  const card = document.querySelector(".labeller"), row = card.dataset.key;
  const data = document.querySelector("main").dataset, revision = data.revision;
  const until = async (isDone) => {
    do await new Promise(requestAnimationFrame); while (!isDone());
    return (performance.now() - event.timeStamp) / 1000;
  };
  const times = [await until(() => card.dataset.key !== row)];
  times.push(await until(() => data.revision !== revision && data.current === "true"));
  (window.times ??= []).push(times);
}, { capture: true, once: true })"""


@contextmanager
def running_workbench(
    *arguments: object, **options: Any
) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """Run `handful label`, and yield its process and the address that it printed."""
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
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None or find_spec("playwright") is None:
        raise HandfulError("This needs Chromium on the PATH, and: pip install playwright")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable) as browser,
    ):
        yield browser


def grown(sheet: WholeSheet, size: int) -> WholeSheet:
    """Return `size` random rows. If the sheet has too few, each further row joins two others."""
    random, count = np.random.default_rng(0), len(sheet.texts)
    sheet = sheet.shuffled(random, size)
    pairs = random.integers(count, size=(max(0, size - count), 2)).tolist()
    texts = [f"{sheet.texts[one]} {sheet.texts[other]}" for one, other in pairs]
    joined = ([*sheet.answers[one].pairs, *sheet.answers[other].pairs] for one, other in pairs)
    answers = [Answer.with_details(both[:1] if sheet.kind.is_single else both) for both in joined]
    return replace(sheet, texts=[*sheet.texts, *texts], answers=[*sheet.answers, *answers])


def time_workbench(sheet: WholeSheet, encoder: str) -> dict[str, float]:
    """Return the seconds that each step takes, and the peak memory. It uses the user's cache."""
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path, page = Path(folder, "sheet.csv"), browser.new_page(bypass_csp=True)
        page.set_default_timeout(1000 * _LONGEST_SECONDS)
        cells = ([text, f"team {at % _TEAMS}"] for at, text in enumerate(sheet.texts))
        write_table(Table.of("", ["text", "team"], cells), path, "csv")
        environment = os.environ | {"XDG_DATA_HOME": folder, "XDG_STATE_HOME": folder}
        options = "--port", 0, "--encoder", encoder
        with running_workbench(*options, "--no-cache", env=environment) as (_, address):
            page.goto(address)
            seconds = _time_first_row(page, path, sheet)
        figures = {"From Import to the first row, with no vector cached, s": seconds}
        names = ordered({label for answer in sheet.answers for label in answer.labels})
        kind = _KIND_FLAGS[sheet.kind]
        arguments = path, *options, *kind, "--labels", ", ".join(f'"{name}"' for name in names)
        with running_workbench(*arguments, env=environment) as (process, address):
            page.goto(address)
            page.wait_for_function("/^\\d/.test(document.querySelector('#status')?.textContent)")
            figures |= _time_labelling(page, sheet) | _time_findings(page, sheet)
            peak = running_megabytes(process.pid)
        began = time.perf_counter()
        with running_workbench(*arguments, env=environment) as (_, address):
            page.goto(address)
            page.wait_for_selector(".labeller")
            figures["Reopening, s"] = time.perf_counter() - began
    return figures | ({"Peak memory, MB": peak} if peak else {})


def _time_first_row(page: Any, path: Path, sheet: WholeSheet) -> float:
    page.locator(".picker input").set_input_files(path)
    page.locator(".kind button").nth(sheet.kind).click()
    button = page.locator(".title .next:not([aria-disabled])")
    button.wait_for()
    began = time.perf_counter()
    button.click()
    page.wait_for_selector(".codebook-screen")
    page.click('nav a[href^="#label"]')
    page.wait_for_selector(".labeller")
    return time.perf_counter() - began


def _label_row(page: Any, sheet: WholeSheet) -> None:
    """Give the row on show its true answer, and time the last key."""
    # The page numbers the rows as a spreadsheet does, so the first one after the header is 2.
    answer = sheet.answers[int(page.get_attribute(".where", "data-number")) - 2]
    if sheet.kind.is_single:
        page.keyboard.insert_text(str(answer.labels[0]))
    else:
        for _ in range(page.locator(".chip.big").count()):
            page.keyboard.press("Delete")
        for label, detail in answer.pairs:
            page.keyboard.insert_text(str(label))
            page.keyboard.press("Enter")
            if sheet.kind.has_tones:
                page.keyboard.type(_TONE_KEYS[detail.tone])
    page.evaluate(_TIMER)
    page.keyboard.press("Enter" if answer.labels else "0")


def _time_labelling(page: Any, sheet: WholeSheet) -> dict[str, float]:
    for done in range(1, _KEYS + 1):
        _label_row(page, sheet)
        page.wait_for_function(f"window.times?.length === {done}")
        time.sleep(_PAUSE_SECONDS)
    (_, median), (next_row, predictions) = np.percentile(page.evaluate("times"), [50, 95], 0)
    return {
        "Next row, 95th percentile, s": next_row,
        "New predictions, median, s": median,
        "New predictions, 95th percentile, s": predictions,
    }


def _time_findings(page: Any, sheet: WholeSheet) -> dict[str, float]:
    def seconds_until_idle(act: Callable[[], object]) -> float:
        began = time.perf_counter()
        act()
        page.wait_for_selector(_COUNTED)
        page.wait_for_function(_IDLE)
        return time.perf_counter() - began

    page.wait_for_function(_IDLE)
    paused = seconds_until_idle(lambda: page.click('nav a[href^="#findings"]'))
    compare = page.get_by_label("Compare by", exact=True).last
    breakdown = seconds_until_idle(lambda: compare.select_option("team"))
    page.click('nav a[href^="#label"]')
    _label_row(page, sheet)
    began = time.perf_counter()
    page.click('nav a[href^="#findings"]')
    page.wait_for_selector(f".headline >> text={_KEYS + 1} labelled")
    counted = time.perf_counter() - began
    page.wait_for_function(_IDLE)
    return {
        "Findings after a pause, s": paused,
        "A breakdown, s": breakdown,
        "Findings that count the newest label, s": counted,
        "The same, from a model that has learned it, s": time.perf_counter() - began,
    }
