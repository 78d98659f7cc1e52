"""Predicting for concurrent requests in shared batches, with each request taking its turn."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from itertools import islice

from handful.core.context import Context
from handful.core.machine import limited_to, usable_cores
from handful.core.model import Predictor, Scores
from handful.core.predictions import Prediction, PredictOptions, decisions
from handful.insight.explanations import Explainer

# A text's cost is a fixed part plus its length in characters, as far as it is read. An explanation
# reads it about ten times.
_FIXED_COST, _LONGEST_READ, _EXPLANATION_FACTOR = 20, 1_500, 10
_BATCH_COST = 16_000  # A batch closes at this cost.
_SLICE_COST = 4_000  # A request's part of a batch closes at this cost.
_FEWEST_JOBS = 4  # Up to this many waiting requests are not shared out between the cores.


class Busy(Exception):
    """The server cannot take or finish a request just now. The message is for the client."""


@dataclass(eq=False)
class _Job:
    """One request, with the `answers` that it has so far."""

    model: Predictor  # the one that was in service when the request came
    texts: Sequence[str]
    options: PredictOptions
    contexts: Sequence[Context]  # one for each text, or empty
    result: asyncio.Future[list[Prediction]]
    answers: list[Prediction] = field(default_factory=list)

    def next_slice(self) -> tuple[list[str], int]:
        """Return the next texts to predict, and their cost."""
        texts, cost = [], 0
        factor = _EXPLANATION_FACTOR if self.options.explain else 1
        for text in islice(self.texts, len(self.answers), None):
            texts.append(text)
            cost += factor * (_FIXED_COST + min(len(text), _LONGEST_READ))
            if cost >= _SLICE_COST:
                break
        return texts, cost


_Slice = tuple[_Job, list[str]]


class Batcher:
    """A queue of requests, which workers answer in batches.

    A batch is made of whatever arrived while the last one ran, so a lone request never waits. A
    large request is done one slice at a time, between the others, and is dropped if it is
    cancelled.
    """

    def __init__(self, most_waiting: int) -> None:
        self._room = most_waiting  # how many more texts the queue can take
        self._jobs: deque[_Job] = deque()  # those that wait for a worker
        self._open: set[_Job] = set()  # all that are unfinished
        self._arrived = asyncio.Event()
        self._explaining: tuple[Predictor, Explainer] | None = None

    def answer(
        self,
        model: Predictor,
        texts: Sequence[str],
        options: PredictOptions,
        contexts: Sequence[Context] = (),
    ) -> asyncio.Future[list[Prediction]]:
        """Queue a request, and return the future of its predictions."""
        if len(texts) > self._room:
            raise Busy("The queue is full. Try again shortly.")
        job = _Job(model, texts, options, contexts, asyncio.get_running_loop().create_future())
        job.result.add_done_callback(lambda _: self._close(job))
        self._room -= len(texts)
        self._open.add(job)
        self._jobs.append(job)
        self._arrived.set()
        return job.result

    @property
    def waiting(self) -> int:
        return sum(len(job.texts) - len(job.answers) for job in self._open)

    def give_up(self) -> None:
        """Fail every unfinished request with `Busy`, because the server is stopping."""
        for job in self._open:
            if not job.result.done():
                job.result.set_exception(Busy("The server is stopping. Try again."))

    @asynccontextmanager
    async def run_workers(self) -> AsyncIterator[None]:
        """Run a worker on each core, so that the encoder need not wait while replies are sent."""
        cores = usable_cores()
        with ThreadPoolExecutor(cores) as threads:
            workers = [asyncio.create_task(self._work(threads, cores)) for _ in range(cores)]
            try:
                yield
            finally:
                for worker in workers:
                    worker.cancel()

    def _close(self, job: _Job) -> None:
        self._room += len(job.texts)
        self._open.remove(job)

    async def _work(self, threads: ThreadPoolExecutor, cores: int) -> None:
        loop = asyncio.get_running_loop()
        while await self._arrived.wait():
            batch = self._take_batch(cores)
            if batch:
                # A batch may use every core only if no other request is unfinished.
                batch_cores = cores if len(batch) == len(self._open) else 1
                results = await loop.run_in_executor(
                    threads, copy_context().run, self._answer_apart, batch, batch_cores
                )
                for (job, _), result in zip(batch, results, strict=True):
                    self._settle(job, result)

    def _take_batch(self, cores: int) -> list[_Slice]:
        """Take a slice from each of the first waiting requests that share a model."""
        batch: list[_Slice] = []
        room, most_jobs = _BATCH_COST, max(_FEWEST_JOBS, len(self._open) // (cores + 1))
        while self._jobs and room > 0 and len(batch) < most_jobs:
            if batch and self._jobs[0].model is not batch[0][0].model:
                break
            job = self._jobs.popleft()
            if not job.result.done():
                texts, cost = job.next_slice()
                batch.append((job, texts))
                room -= cost
        if not self._jobs:
            self._arrived.clear()
        return batch

    def _settle(self, job: _Job, result: list[Prediction] | Exception) -> None:
        """Give a job the result of its slice, and queue it again if it has more texts."""
        if job.result.done():
            return
        if isinstance(result, Exception):
            job.result.set_exception(result)
            return
        job.answers += result
        if len(job.answers) < len(job.texts):
            self._jobs.append(job)
            self._arrived.set()
        else:
            job.result.set_result(job.answers)

    def _answer_apart(
        self, batch: Sequence[_Slice], cores: int
    ) -> Sequence[list[Prediction] | Exception]:
        """Answer a batch. If that fails, answer each request alone, so that the others succeed."""
        try:
            with limited_to(cores):
                return self._answers(batch)
        except Exception as error:
            if len(batch) == 1:
                return [error]
            return [self._answer_apart([each], cores)[0] for each in batch]

    def _answers(self, batch: Sequence[_Slice]) -> list[list[Prediction]]:
        model = batch[0][0].model
        contexts = [
            job.contexts[len(job.answers) + at] if job.contexts else ()
            for job, texts in batch
            for at in range(len(texts))
        ]
        scores = model.scores([text for _, texts in batch for text in texts], contexts=contexts)
        start, results = 0, []
        for job, texts in batch:
            job_scores = Scores._make(column[start : start + len(texts)] for column in scores)
            start += len(texts)
            predictions = decisions(model.last, job_scores, job.options)
            if job.options.explain:
                predictions = self._explainer(model).explain(texts, job_scores, predictions)
            results.append(list(predictions))
        return results

    def _explainer(self, model: Predictor) -> Explainer:
        if (cached := self._explaining) is None or cached[0] is not model:
            cached = self._explaining = model, Explainer(model)
        return cached[1]
