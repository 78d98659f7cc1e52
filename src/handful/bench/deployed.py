"""A saved model's rate in one process, behind the server, and on local Spark."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np

from handful.bench.tables import figure_or_dash, markdown
from handful.core.errors import HandfulError, require_extra
from handful.core.machine import usable_cores
from handful.core.predictions import Prediction, PredictOptions
from handful.learning.load import load_model
from handful.learning.predict import predictions, probabilities

_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Rate:
    way: str
    texts_per_second: float
    wrong: int = 0  # errors, and answers unlike the single process's
    p50_milliseconds: float | None = None
    p99_milliseconds: float | None = None


def run_deployed(folder: Path, texts: Sequence[str], clients: int, spark: bool) -> Iterator[Rate]:
    """Each way labels each distinct text once."""
    require_extra("serve", "The load test", "fastapi", "uvicorn")
    model, texts = load_model(folder), [text for text in dict.fromkeys(texts) if text.strip()]
    if not texts:
        raise HandfulError("There are no texts to send. Give a file that has some.")
    expected = list(predictions(model, texts, len(texts), PredictOptions()))
    seconds = min(repeat(lambda: probabilities(model, texts), number=1, repeat=2))
    yield Rate("one batch", len(texts) / seconds)
    with serving(folder) as (_, port):
        asyncio.run(_load(port, texts[: 4 * clients], expected, clients))  # to warm it up
        yield asyncio.run(_load(port, texts, expected, clients))
    if spark:
        yield _on_spark(folder, texts, expected)


def deployed_table(rates: Sequence[Rate]) -> str:
    rows = []
    for rate in rates:
        waits = [figure_or_dash(w, ".0f") for w in (rate.p50_milliseconds, rate.p99_milliseconds)]
        rows.append([rate.way, f"{rate.texts_per_second:,.0f}", *waits, str(rate.wrong)])
    return markdown(["Way", "Texts/s", "p50, ms", "p99, ms", "Wrong or failed"], rows)


@contextmanager
def serving(folder: Path, *options: str) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """`handful serve` in a process of its own, on a free port of loopback."""
    command = [sys.executable, "-m", "handful", "serve", str(folder), "--port", "0", *options]
    keyless = {name: value for name, value in os.environ.items() if name != "HANDFUL_API_KEY"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=keyless) as process:
        try:
            said = ""
            for said in process.stderr or ():
                if found := re.search(r"http://127\.0\.0\.1:(\d+)/", said):
                    yield process, int(found[1])
                    return
            raise HandfulError(f"The server did not start: {said.strip()}")
        finally:
            process.terminate()


async def _load(
    port: int, texts: Sequence[str], expected: Sequence[Prediction], clients: int
) -> Rate:
    """On bare sockets, since a client library would take more of the machine than the server."""
    work, waits, right = iter(zip(texts, expected, strict=False)), [], 0

    async def client() -> None:
        nonlocal right
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for text, own in work:
            body, sent = json.dumps({"text": text}), time.perf_counter()
            head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            length = re.findall(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            reply = json.loads(await reader.readexactly(int(length[0])))
            waits.append(1000 * (time.perf_counter() - sent))
            right += any(
                _same(own, p["label"], p["confidence"]) for p in reply.get("predictions", ())
            )
        writer.close()

    start = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(clients)))
    rate = len(texts) / (time.perf_counter() - start)
    middle, tail = np.percentile(waits, [50, 99])
    return Rate(f"server, {clients} clients", rate, len(texts) - right, float(middle), float(tail))


def _on_spark(folder: Path, texts: Sequence[str], expected: Sequence[Prediction]) -> Rate:
    """The second pass is timed, when the workers have the model."""
    from handful.spark import predict

    cores = usable_cores()
    with local_spark(cores) as session:
        rows = session.sparkContext.parallelize([(text,) for text in texts], cores)
        frame = predict(session.createDataFrame(rows, "text string").cache(), folder, "text")
        frame.collect()
        start = time.perf_counter()
        found = {row.text: row for row in frame.select("*").collect()}
        rate = len(texts) / (time.perf_counter() - start)
    pairs = zip(map(found.__getitem__, texts), expected, strict=True)
    wrong = sum(not _same(own, row.prediction, row.confidence) for row, own in pairs)
    return Rate(f"Spark, {cores} workers", rate, wrong)


@contextmanager
def local_spark(workers: int) -> Iterator[Any]:
    require_extra("spark", "Spark", "pyspark")
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    builder = SparkSession.builder.master(f"local[{workers}]")
    with builder.config(map=settings).getOrCreate() as session:
        yield session


def _same(own: Prediction, label: Any, confidence: float | None) -> bool:
    """A text that is blank or refused has no label and no confidence."""
    return bool(label == own.label and abs((confidence or 0) - (own.confidence or 0)) < _TOLERANCE)
