"""Time and memory on the CPU. Each step of each contender runs in a new process."""

import json
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from handful.bench.contenders import contender
from handful.bench.peers import PEERS
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import figure_or_dash, markdown
from handful.bench.tasks import Task, make_trial
from handful.core.errors import HandfulError
from handful.core.machine import usable_cores
from handful.learning.options import FitOptions

_COLD_STARTS = 3


@dataclass(frozen=True)
class Timing:
    task: str
    method: str
    accuracy: float
    fit_seconds: float
    fit_megabytes: float | None
    texts_per_second: float
    one_text_milliseconds: float
    share_of_peak: float | None  # `peak.py` explains this.
    cold_start_seconds: float


def run_speed(
    tasks: Sequence[Task], fittings: Sequence[FitOptions], shots: int, store: Store
) -> Iterator[Timing]:
    machine = [platform.node(), platform.machine(), usable_cores()]
    timer = code_digest("bench/speed_worker")
    identities = [contender(fitting).identity for fitting in fittings]
    for task in tasks:
        trial = make_trial(task, shots, 0, "test")
        for fitting, identity in zip(fittings, identities, strict=True):
            key = {**identity, "machine": machine, "data": digest(asdict(trial)), "timer": timer}
            measure = partial(_measure, task, fitting, shots, trial.test.texts[0])
            figures = store.result(f"{task.name}: the speed of {fitting.method}", key, measure)
            yield Timing(task.name, fitting.method, **figures)


def speed_table(timings: Sequence[Timing]) -> str:
    header = ["Task", "Method", "Accuracy", "Fit, s", "Fit, MB", "Texts/s", "One text, ms"]
    header += ["Of peak", "Cold start, s"]
    rows = [
        [
            timing.task,
            timing.method,
            f"{100 * timing.accuracy:.1f}",
            f"{timing.fit_seconds:,.1f}",
            figure_or_dash(timing.fit_megabytes, ",.0f"),
            f"{timing.texts_per_second:,.0f}",
            f"{timing.one_text_milliseconds:.1f}",
            figure_or_dash(timing.share_of_peak, ".0%"),
            f"{timing.cold_start_seconds:.2f}",
        ]
        for timing in timings
    ]
    return markdown(header, rows)


def _measure(task: Task, fitting: FitOptions, shots: int, text: str) -> Figures:
    fit_options = {key: vars(fitting)[key] for key in ("method", "encoder", "changes", "precision")}
    fit_options["device"] = "cpu"
    with tempfile.TemporaryDirectory() as scratch:
        job = {"fitting": fit_options, "task": task.folder, "shots": shots, "text": text}
        job["model"] = Path(scratch) / "model"
        figures = {**_run_worker("fit", job), **_run_worker("predict", job)}
        starts = []
        for _ in range(_COLD_STARTS):
            start = time.perf_counter()
            if fitting.method in PEERS:
                _run_worker("answer", job)
            else:
                command = [sys.executable, "-m", "handful", "predict", job["model"], "--text", text]
                subprocess.run([*map(str, command)], capture_output=True, check=True)
            starts.append(time.perf_counter() - start)
    return {**figures, "cold_start_seconds": statistics.median(starts)}


def _run_worker(step: str, job: dict[str, Any]) -> Figures:
    """Run one step of `speed_worker.py` in a new process, and return its figures."""
    command = [sys.executable, "-m", "handful.bench.speed_worker", step]
    given = json.dumps(job, default=str)
    ended = subprocess.run(command, input=given, capture_output=True, text=True)
    if ended.returncode:
        reason = ended.stderr.strip().rpartition("\n")[2] or f"exit status {ended.returncode}"
        raise HandfulError(f"{job['fitting']['method']} failed to {step}: {reason}")
    figures: Figures = json.loads(ended.stdout.splitlines()[-1])
    return figures
