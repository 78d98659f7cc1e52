"""The server's metrics, for Prometheus. None of them holds a text."""

import time
from collections.abc import Iterable
from typing import Any

import prometheus_client as prometheus
from prometheus_client import Counter, Gauge, Histogram, Info
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handful.core.predictions import Prediction
from handful.core.printable import printable

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_CONFIDENCES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


class Metrics:
    def __init__(self) -> None:
        self._registry = prometheus.CollectorRegistry()
        shared: dict[str, Any] = {"namespace": "handful", "registry": self._registry}
        self.requests = Counter("requests", "Requests to /predict.", ["status"], **shared)
        self.seconds = Histogram("request_seconds", "Their time.", buckets=_SECONDS, **shared)
        self.reloads = Counter("reloads", "Changes of the model's folder.", ["outcome"], **shared)
        self.waiting = Gauge("waiting_texts", "Texts in the queue.", **shared)
        self.stale = Gauge("stale_thresholds", "1 if the model needs calibrating again.", **shared)
        self.model = Info("model", "The model in service.", **shared)
        self._texts = Counter("texts", "Texts answered.", ["source"], **shared)
        self._labels = Counter("labels", "Labels given.", ["label"], **shared)
        self._confidence = Histogram("confidence", "Of answers.", buckets=_CONFIDENCES, **shared)

    def count(self, predictions: Iterable[Prediction]) -> None:
        for each in predictions:
            self._texts.labels(each.source).inc()
            if each.confidence is not None:
                self._confidence.observe(each.confidence)
                for label in each.label if isinstance(each.label, list) else [each.label]:
                    self._labels.labels(printable(label)).inc()

    def page(self) -> tuple[bytes, str]:
        """Return the metrics as text, and its media type."""
        return prometheus.generate_latest(self._registry), prometheus.CONTENT_TYPE_LATEST


class Timing:
    """Middleware that counts and times requests. It wraps the guards, so refusals count too."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(message["status"]).inc()
                self._metrics.seconds.observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, send_and_count if scope.get("path") == "/predict" else send)
