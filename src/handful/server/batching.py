"""Answering concurrent requests together."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property

from handful.core.model import Predictor, Scores
from handful.core.predictions import Prediction, PredictOptions, decisions
from handful.insight.explanations import Explainer

# A batch takes no further request once it has this many texts, so that none waits long for it.
_FULL = 256


class Busy(Exception):
    pass


@dataclass(frozen=True)
class _Job:
    texts: Sequence[str]
    options: PredictOptions
    result: asyncio.Future[list[Prediction]]


class Batcher:
    """Whatever came while one batch ran is the next, so a lone request never waits."""

    def __init__(self, model: Predictor, most_waiting: int) -> None:
        self._model, self._room = model, most_waiting
        self._jobs: deque[_Job] = deque()
        self._arrived = asyncio.Event()

    async def answer(self, texts: Sequence[str], options: PredictOptions) -> list[Prediction]:
        if not texts:
            return []
        if len(texts) > self._room:
            raise Busy
        job = _Job(texts, options, asyncio.get_running_loop().create_future())
        self._room -= len(texts)
        self._jobs.append(job)
        self._arrived.set()
        return await job.result

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ThreadPoolExecutor(1) as thread:
            work = asyncio.create_task(self._work(thread))
            try:
                yield
            finally:
                work.cancel()

    async def _work(self, thread: ThreadPoolExecutor) -> None:
        loop, context = asyncio.get_running_loop(), copy_context()  # it holds the limit on threads
        while await self._arrived.wait():
            batch, size = [], 0
            while self._jobs and size < _FULL:
                batch.append(self._jobs.popleft())
                size += len(batch[-1].texts)
            if not self._jobs:
                self._arrived.clear()
            self._room += size
            results = await loop.run_in_executor(thread, context.run, self._safely, batch)
            for job, result in zip(batch, results, strict=True):
                if job.result.done():  # its client has gone
                    continue
                if isinstance(result, Exception):
                    job.result.set_exception(result)
                else:
                    job.result.set_result(result)

    def _safely(self, batch: Sequence[_Job]) -> Sequence[list[Prediction] | Exception]:
        """One request's failure is not its neighbours'."""
        try:
            return self._answers(batch)
        except Exception as error:
            return [error] if len(batch) == 1 else [self._safely([job])[0] for job in batch]

    def _answers(self, batch: Sequence[_Job]) -> list[list[Prediction]]:
        scores, start, results = self._model.scores([t for job in batch for t in job.texts]), 0, []
        for job in batch:
            own = Scores._make(column[start : start + len(job.texts)] for column in scores)
            start += len(job.texts)
            found = decisions(self._model.last, job.texts, own, job.options)
            if job.options.explain:
                found = self._explainer.explained(job.texts, own, found)
            results.append(list(found))
        return results

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._model)
