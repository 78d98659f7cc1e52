"""A saved model's throughput in one process, behind the server, and on local Spark."""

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
    wrong: int = 0  # Failed requests, and answers that differ from those of one batch.
    p50_milliseconds: float | None = None
    p99_milliseconds: float | None = None


def run_deployed(folder: Path, texts: Sequence[str], clients: int, spark: bool) -> Iterator[Rate]:
    """Measure each way of running the model, giving it each distinct text once."""
    require_extra("serve", "The load test", "fastapi", "uvicorn")
    model = load_model(folder)
    texts = [text for text in dict.fromkeys(texts) if text.strip()]
    if not texts:
        raise HandfulError("There are no texts to send. Give a file that has some.")
    expected = list(predictions(model, texts, len(texts), PredictOptions()))
    seconds = min(repeat(lambda: probabilities(model, texts), number=1, repeat=2))
    yield Rate("one batch", len(texts) / seconds)
    with serving(folder) as (_, port):
        asyncio.run(
            _load_test(port, texts[: 4 * clients], expected, clients)
        )  # This warms the server up.
        yield asyncio.run(_load_test(port, texts, expected, clients))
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
    """Run `handful serve` on a free port of loopback, and yield its process and port."""
    command = [sys.executable, "-m", "handful", "serve", str(folder), "--port", "0", *options]
    keyless = {name: value for name, value in os.environ.items() if name != "HANDFUL_API_KEY"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=keyless) as process:
        try:
            line = ""
            for line in process.stderr or ():
                if address := re.search(r"http://127\.0\.0\.1:(\d+)/", line):
                    yield process, int(address[1])
                    return
            raise HandfulError(f"The server did not start: {line.strip()}")
        finally:
            process.terminate()


async def _load_test(
    port: int, texts: Sequence[str], expected: Sequence[Prediction], clients: int
) -> Rate:
    """Send each text in a request of its own, from concurrent clients.

    They use bare sockets, because a client library would take more of the machine than the server.
    """
    work = zip(texts, expected, strict=False)  # The clients share this iterator.
    waits, right = [], 0

    async def client() -> None:
        nonlocal right
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for text, wanted in work:
            body = json.dumps({"text": text})
            sent = time.perf_counter()
            head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            length = re.findall(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            reply = json.loads(await reader.readexactly(int(length[0])))
            waits.append(1000 * (time.perf_counter() - sent))
            right += any(
                _matches(wanted, p["label"], p["confidence"]) for p in reply.get("predictions", ())
            )
        writer.close()

    start = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(clients)))
    rate = len(texts) / (time.perf_counter() - start)
    median, tail = np.percentile(waits, [50, 99])
    return Rate(f"server, {clients} clients", rate, len(texts) - right, float(median), float(tail))


def _on_spark(folder: Path, texts: Sequence[str], expected: Sequence[Prediction]) -> Rate:
    """Time a second pass on Spark, by which time the workers have loaded the model."""
    from handful.spark import predict

    cores = usable_cores()
    with local_spark(cores) as session:
        rows = session.sparkContext.parallelize([(text,) for text in texts], cores)
        frame = predict(session.createDataFrame(rows, "text string").cache(), folder, "text")
        frame.collect()
        start = time.perf_counter()
        row_of = {row.text: row for row in frame.select("*").collect()}
        rate = len(texts) / (time.perf_counter() - start)
    pairs = zip((row_of[text] for text in texts), expected, strict=True)
    wrong = sum(not _matches(wanted, row.prediction, row.confidence) for row, wanted in pairs)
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


def _matches(wanted: Prediction, label: Any, confidence: float | None) -> bool:
    """Compare an answer with the expected one. A blank or refused text has no confidence."""
    return bool(
        label == wanted.label and abs((confidence or 0) - (wanted.confidence or 0)) < _TOLERANCE
    )
