"""The encoder that runs a network: it tokenises, batches by length, and pools the states."""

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

# This many texts are tokenised at once, while the network works on those before them.
_CHUNK = 1024

_TokenBatch = tuple[Indices, list[list[int]]]  # The texts' positions, and their token ids.


class Network(Protocol):
    """A back end that turns token ids into token states."""

    backend: str
    one_core: bool  # Whether a call keeps to the threads it is given, so that several can run.
    batch_tokens: int

    def states(self, ids: Sequence[Sequence[int]], threads: int) -> States:
        """Return the states for the token ids of some texts, which come longest first."""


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
        tokens_by_row: dict[int, Tokens] = {}

        def run(batch: _TokenBatch, threads: int) -> tuple[Indices, Floats]:
            rows, ids = batch
            output = self._network.states(ids, threads)
            if states:
                for at, row in enumerate(rows):
                    tokens_by_row[row] = Tokens(ids[at], output.last[at][: len(ids[at])])
            return rows, views_of(output, ids, self.checkpoint, self._tokenizer.opening)

        views = NO_TEXTS.views
        with track("Reading texts", len(texts)) as advance:
            for rows, batch_views in self._run_batches(run, self._batches(texts, cut), len(texts)):
                if not len(views):
                    views = np.empty((len(texts), *batch_views.shape[1:]), np.float32)
                views[rows] = batch_views
                advance(len(rows))
        return Embedded(
            [*map(text_key, texts)],
            views,
            cut,
            [tokens_by_row[row] for row in sorted(tokens_by_row)],
        )

    def _batches(self, texts: Sequence[str], cut: Mask) -> Iterator[_TokenBatch]:
        """Yield batches of texts of similar length, and fill in `cut` as they are tokenised."""
        order = np.argsort([-len(text) for text in texts], kind="stable")
        for chunk in np.split(order, range(_CHUNK, len(order), _CHUNK)):
            tokens = self._tokenizer([texts[row] for row in chunk])
            cut[chunk] = tokens.cut
            for batch in batches_by_length([*map(len, tokens.ids)], self._network.batch_tokens):
                yield chunk[batch], [tokens.ids[at] for at in batch]

    def _run_batches(
        self,
        run: Callable[[_TokenBatch, int], tuple[Indices, Floats]],
        batches: Iterator[_TokenBatch],
        text_count: int,
    ) -> Iterator[tuple[Indices, Floats]]:
        """Run the batches, one on each core if the network allows that, and else in turn."""
        cores = usable_cores()
        if cores == 1 or text_count == 1 or not self._network.one_core:
            yield from (run(batch, cores) for batch in batches)
            return
        workers = ThreadPoolExecutor(cores)
        try:
            yield from workers.map(lambda batch: run(batch, 1), batches)
        finally:
            workers.shutdown(cancel_futures=True)
