"""Time and peak memory of whole commands on made-up data, as rows and labels grow."""

import csv
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest
from handful.bench.tables import markdown
from handful.core.errors import HandfulError
from handful.learning.options import FitOptions

WORDS = """card bank order parcel train hotel phone cable paint bread river stone music garden
ticket window doctor engine forest letter market pencil school silver summer table wheel winter
bottle camera dinner flower""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Cost:
    job: str
    seconds: float
    megabytes: float


def run_scale(encoder: str, rows: int, labels: int, store: Store) -> Iterator[Cost]:
    if not hasattr(os, "wait4"):
        raise HandfulError("Peak memory cannot be measured on Windows. Run this on Linux or macOS.")
    # Each job has its number of labels, of examples a label, and of rows to predict.
    jobs = {f"predict, {size:,} rows": (5, 5, size) for size in (rows // 10, rows)}
    jobs |= {f"fit, {labels:,} labels × {shots}": (labels, shots, 0) for shots in (20, 40)}
    key = {**identity_of(FitOptions(encoder=encoder)), "timer": code_digest("bench/scale", "cli")}
    for job, sizes in jobs.items():
        job_key = {**key, "job": job, "machine": platform.node()}
        yield Cost(job, **store.result(job, job_key, partial(_measure, encoder, *sizes)))


def scale_table(costs: Sequence[Cost]) -> str:
    rows = [[cost.job, f"{cost.seconds:,.1f}", f"{cost.megabytes:,.0f}"] for cost in costs]
    return markdown(["Job", "Seconds", "Peak MB"], rows)


def megabytes(peak: int) -> float:
    """Convert a value of `ru_maxrss`, whose unit depends on the system."""
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def running_megabytes(pid: int) -> float | None:
    """Return a running process's peak memory so far, or None on any system but Linux."""
    status = Path(f"/proc/{pid}/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text() if status.exists() else "")
    return megabytes(int(peak[1])) if peak else None


def _measure(encoder: str, labels: int, shots: int, rows: int) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch, "examples.csv"), labels, labels * shots)
        chosen = "--encoder", encoder, "--no-cache"
        figures = measure_command(scratch, "fit", "examples.csv", "-o", "model", *chosen)
        if rows:
            _write(Path(scratch, "texts.csv"), labels, rows)
            figures = measure_command(scratch, "predict", "model", "texts.csv", "-o", "out.csv")
    return figures


def _write(path: Path, labels: int, rows: int) -> None:
    """Write a sheet in which each text has two words that tell its label, and three at random."""
    random, size = np.random.default_rng(0), len(WORDS)
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "label"])
        for label in np.arange(rows) % labels:
            places = [label % size, label // size % size, *random.integers(size, size=3)]
            writer.writerow([" ".join(WORDS[at] for at in places), label])


def measure_command(folder: str, *arguments: str) -> Figures:
    """Run `handful` in a folder, and return the time that it took and its peak memory."""
    command = [sys.executable, "-m", "handful", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise HandfulError(f"handful {arguments[0]} failed: {messages.strip()[-300:]}")
    return {"seconds": time.perf_counter() - start, "megabytes": megabytes(usage.ru_maxrss)}
