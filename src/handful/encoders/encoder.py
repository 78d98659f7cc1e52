"""An encoder: tokenise, batch by length, run the network, pool."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.batches import States, batches_by_length
from handful.core.checkpoint import Checkpoint
from handful.core.embedded import NO_TEXTS, Embedded, Tokens, text_key
from handful.core.machine import usable_cores
from handful.core.progress import track
from handful.core.tokenizer import TextTokenizer
from handful.encoders.views import views_of

# Texts tokenised at once, while the network works on those before them.
_CHUNK = 1024

_TokenBatch = tuple[Indices, list[list[int]]]  # places among the texts, and their token ids


class Network(Protocol):
    backend: str
    one_core: bool  # whether a call keeps to the threads it is given, so that several can run
    batch_tokens: int

    def states(self, ids: Sequence[Sequence[int]], threads: int) -> States:
        """For the token ids of some texts, the longest first."""


class NetworkEncoder:
    def __init__(self, checkpoint: Checkpoint, network: Callable[[Checkpoint], Network]) -> None:
        self.checkpoint = checkpoint
        self._network_type = network
        self._network = network(checkpoint)
        self.backend = self._network.backend

    def __reduce__(self) -> tuple[Any, ...]:
        # A runtime session cannot be copied, but scikit-learn's tools copy fitted estimators.
        return type(self), (self.checkpoint, self._network_type)

    @cached_property
    def _tokenizer(self) -> TextTokenizer:
        return TextTokenizer(self.checkpoint)

    def embed(self, texts: Sequence[str], states: bool = False) -> Embedded:
        cut = np.zeros(len(texts), dtype=bool)
        kept: dict[int, Tokens] = {}

        def run(batch: _TokenBatch, threads: int) -> tuple[Indices, Floats]:
            rows, ids = batch
            found = self._network.states(ids, threads)
            for at, row in enumerate(rows if states else ()):
                kept[row] = Tokens(ids[at], found.last[at][: len(ids[at])])
            return rows, views_of(found, ids, self.checkpoint, self._tokenizer.opening)

        views = NO_TEXTS.views
        with track("Reading texts", len(texts)) as advance:
            for rows, found in self._each(run, self._batches(texts, cut), len(texts)):
                if not len(views):
                    views = np.empty((len(texts), *found.shape[1:]), np.float32)
                views[rows] = found
                advance(len(rows))
        return Embedded([*map(text_key, texts)], views, cut, [kept[row] for row in sorted(kept)])

    def _batches(self, texts: Sequence[str], cut: Mask) -> Iterator[_TokenBatch]:
        """It fills in `cut` as it goes."""
        order = np.argsort([-len(text) for text in texts], kind="stable")
        for chunk in np.split(order, range(_CHUNK, len(order), _CHUNK)):
            tokens = self._tokenizer([texts[row] for row in chunk])
            cut[chunk] = tokens.cut
            for batch in batches_by_length([*map(len, tokens.ids)], self._network.batch_tokens):
                yield chunk[batch], [tokens.ids[at] for at in batch]

    def _each(
        self,
        run: Callable[[_TokenBatch, int], tuple[Indices, Floats]],
        batches: Iterator[_TokenBatch],
        text_count: int,
    ) -> Iterator[tuple[Indices, Floats]]:
        cores = usable_cores()
        if cores == 1 or text_count == 1 or not self._network.one_core:
            yield from (run(batch, cores) for batch in batches)
            return
        workers = ThreadPoolExecutor(cores)
        try:
            yield from workers.map(lambda batch: run(batch, 1), batches)
        finally:
            workers.shutdown(cancel_futures=True)
