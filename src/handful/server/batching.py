"""Answering concurrent requests together, and in turn."""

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

# A text's cost is its length in characters, as far as it is read. An explanation reads it about
# ten times. A batch closes at this cost, and a request gets no more than its turn's share of it.
_BATCH, _TURN, _LONGEST, _EXPLAINING = 16_000, 4_000, 1_500, 10
_FEWEST_JOBS = 4  # below which waiting requests are not shared out between the cores


class Busy(Exception):
    """Its message is for the client."""


@dataclass(eq=False)
class _Job:
    model: Predictor  # the one that was in service when the request came
    texts: Sequence[str]
    options: PredictOptions
    contexts: Sequence[Context]  # for each text, or for none
    result: asyncio.Future[list[Prediction]]
    answers: list[Prediction] = field(default_factory=list)

    def next_slice(self) -> tuple[list[str], int]:
        """Its next texts, and their cost."""
        texts, cost = [], 0
        for text in islice(self.texts, len(self.answers), None):
            texts.append(text)
            cost += (20 + min(len(text), _LONGEST)) * (_EXPLAINING if self.options.explain else 1)
            if cost >= _TURN:
                break
        return texts, cost


_Slice = tuple[_Job, list[str]]


class Batcher:
    """Whatever came while one batch ran is the next, so a lone request never waits. A large one is
    done a slice at a time, between the others, and is dropped if its answer is cancelled."""

    def __init__(self, most_waiting: int) -> None:
        self._room = most_waiting
        self._jobs: deque[_Job] = deque()
        self._open: set[_Job] = set()
        self._arrived = asyncio.Event()
        self._explaining: tuple[Predictor, Explainer] | None = None

    def answer(
        self,
        model: Predictor,
        texts: Sequence[str],
        options: PredictOptions,
        contexts: Sequence[Context] = (),
    ) -> asyncio.Future[list[Prediction]]:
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
            batch: list[_Slice] = []
            room, most = _BATCH, max(_FEWEST_JOBS, len(self._open) // (cores + 1))
            while self._jobs and room > 0 and len(batch) < most:
                if batch and self._jobs[0].model is not batch[0][0].model:
                    break
                if not (job := self._jobs.popleft()).result.done():
                    texts, cost = job.next_slice()
                    batch.append((job, texts))
                    room -= cost
            if not self._jobs:
                self._arrived.clear()
            if batch:
                own = cores if len(batch) == len(self._open) else 1
                results = await loop.run_in_executor(
                    threads, copy_context().run, self._answer_apart, batch, own
                )
                for (job, _), result in zip(batch, results, strict=True):
                    self._settle(job, result)

    def _settle(self, job: _Job, result: list[Prediction] | Exception) -> None:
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
        """Answer a batch, such that one request's failure is not its neighbours'."""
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
            own = Scores._make(column[start : start + len(texts)] for column in scores)
            start += len(texts)
            found = decisions(model.last, own, job.options)
            if job.options.explain:
                found = self._explainer(model).explain(texts, own, found)
            results.append(list(found))
        return results

    def _explainer(self, model: Predictor) -> Explainer:
        if (known := self._explaining) is None or known[0] is not model:
            known = self._explaining = model, Explainer(model)
        return known[1]
