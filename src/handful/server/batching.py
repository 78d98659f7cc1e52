"""Answering concurrent requests together, and in turn."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from handful.core.model import Predictor, Scores
from handful.core.predictions import Prediction, PredictOptions, decisions
from handful.insight.explanations import Explainer

# A text's cost is its length in characters, as far as it is read. An explanation reads it about
# ten times. A batch closes at this cost, and a request gets no more than its turn's share of it.
_BATCH, _TURN, _LONGEST, _EXPLAINING = 16_000, 4_000, 1_500, 10


class Busy(Exception):
    """Its message is for the client."""


@dataclass(eq=False)
class _Job:
    texts: Sequence[str]
    options: PredictOptions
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

    def __init__(self, model: Predictor, most_waiting: int) -> None:
        self._model, self._room = model, most_waiting
        self._jobs: deque[_Job] = deque()
        self._open: set[_Job] = set()
        self._arrived = asyncio.Event()

    def answer(
        self, texts: Sequence[str], options: PredictOptions
    ) -> asyncio.Future[list[Prediction]]:
        if len(texts) > self._room:
            raise Busy("The queue is full. Try again shortly.")
        job = _Job(texts, options, asyncio.get_running_loop().create_future())
        job.result.add_done_callback(lambda _: self._close(job))
        self._room -= len(texts)
        self._open.add(job)
        self._jobs.append(job)
        self._arrived.set()
        return job.result

    def give_up(self) -> None:
        for job in self._open:
            if not job.result.done():
                job.result.set_exception(Busy("The server is stopping. Try again."))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ThreadPoolExecutor(1) as thread:
            work = asyncio.create_task(self._work(thread))
            try:
                yield
            finally:
                work.cancel()

    def _close(self, job: _Job) -> None:
        self._room += len(job.texts)
        self._open.remove(job)

    async def _work(self, thread: ThreadPoolExecutor) -> None:
        loop, context = asyncio.get_running_loop(), copy_context()  # it holds the limit on threads
        while await self._arrived.wait():
            batch, room = [], _BATCH
            while self._jobs and room > 0:
                if not (job := self._jobs.popleft()).result.done():
                    texts, cost = job.next_slice()
                    batch.append((job, texts))
                    room -= cost
            results = await loop.run_in_executor(thread, context.run, self._safely, batch)
            for (job, _), result in zip(batch, results, strict=True):
                self._settle(job, result)
            if not self._jobs:
                self._arrived.clear()

    def _settle(self, job: _Job, result: list[Prediction] | Exception) -> None:
        if job.result.done():
            return
        if isinstance(result, Exception):
            job.result.set_exception(result)
            return
        job.answers += result
        if len(job.answers) < len(job.texts):
            self._jobs.append(job)
        else:
            job.result.set_result(job.answers)

    def _safely(self, batch: Sequence[_Slice]) -> Sequence[list[Prediction] | Exception]:
        """One request's failure is not its neighbours'."""
        try:
            return self._answers(batch)
        except Exception as error:
            return [error] if len(batch) == 1 else [self._safely([each])[0] for each in batch]

    def _answers(self, batch: Sequence[_Slice]) -> list[list[Prediction]]:
        scores, start, results = self._model.scores([t for _, texts in batch for t in texts]), 0, []
        for job, texts in batch:
            own = Scores._make(column[start : start + len(texts)] for column in scores)
            start += len(texts)
            found = decisions(self._model.last, texts, own, job.options)
            if job.options.explain:
                found = self._explainer.explained(texts, own, found)
            results.append(list(found))
        return results

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._model)
