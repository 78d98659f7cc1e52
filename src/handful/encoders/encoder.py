"""An encoder: tokenise, batch by length, run the network, pool."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from handful.core.checkpoint import Checkpoint
from handful.core.machine import usable_cores
from handful.core.model import Encoded, Floats, Indices, Tokens
from handful.core.progress import track
from handful.core.tokenizer import TextTokenizer, batches_by_length, padded
from handful.encoders.language import warn_if_not_english
from handful.encoders.memory import MEMORY, Memory
from handful.encoders.views import States, mixed, views_of

# Texts tokenised at once, while the network works on those before them.
_CHUNK = 1024

Batch = tuple[Indices, list[list[int]]]  # places among the texts, and their token ids


class Network(Protocol):
    one_core: bool  # whether a call keeps to the threads it is given, so that several can run
    pads: bool  # whether a batch may hold texts of different lengths
    batch_tokens: int

    def states(self, ids: NDArray[np.int64], lengths: NDArray[np.int32], threads: int) -> States:
        """For padded ids [B, T]."""


class NetworkEncoder:
    def __init__(
        self,
        checkpoint: Checkpoint,
        network: Callable[[Checkpoint], Network],
        memory: Memory | None = None,
    ) -> None:
        self.checkpoint = checkpoint
        self.memory = Memory() if memory is None else memory
        self._network_type = network
        self._network = network(checkpoint)
        self._tokenizer = TextTokenizer(checkpoint)

    def __reduce__(self) -> tuple[Any, ...]:
        # A runtime session cannot be copied, but scikit-learn's tools copy fitted estimators.
        return type(self), (self.checkpoint, self._network_type, self.memory)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    @property
    def kind(self) -> str:
        return self.checkpoint.kind

    @property
    def limit(self) -> str:
        return self.checkpoint.config.limit

    @property
    def precision(self) -> str:
        return self.checkpoint.config.precision

    @property
    def reads_entities(self) -> bool:
        return bool(self.checkpoint.config.first_marker)

    def mixing(self, weights: Sequence[float]) -> Self:
        """The same network and memory, with these weights for the views."""
        twin, config = copy(self), replace(self.checkpoint.config, mix=tuple(weights))
        twin.checkpoint = replace(self.checkpoint, config=config)
        return twin

    def remembering(self, memory: Memory) -> Self:
        twin = copy(self)
        twin.memory = memory
        return twin

    def growing(self) -> Self:
        return self.remembering(self.memory.growing())

    def save(self, folder: Path) -> dict[str, Any]:
        if len(self.memory):
            self.memory.save(folder / MEMORY)
        return self.checkpoint.save(folder)

    def encode(self, texts: Sequence[str], states: bool = False) -> Encoded:
        """Vectors for one text or more."""
        encoded = self._read(texts, True) if states else self.views(texts)
        return replace(encoded, vectors=mixed(encoded.vectors, self.checkpoint.config.mix))

    def views(self, texts: Sequence[str]) -> Encoded:
        """Unmixed vectors [T, V, d]. A text that is repeated or remembered is not read again."""
        known = {text: self.memory.recall(text) for text in texts}
        if new := [text for text, entry in known.items() if entry is None]:
            read = self._read(new, False)
            self.memory.note(new, read.vectors, read.cut)
            if len(new) == len(texts):
                return read
            known.update(zip(new, zip(read.vectors, read.cut, strict=True), strict=True))
        views, cut = zip(*(known[text] or () for text in texts), strict=True)
        return Encoded(np.stack(views), np.array(cut))

    def _read(self, texts: Sequence[str], keep_states: bool) -> Encoded:
        warn_if_not_english(texts, self.checkpoint)
        cut = np.zeros(len(texts), dtype=bool)
        kept: dict[int, Tokens] = {}

        def run(batch: Batch, threads: int) -> tuple[Indices, Floats]:
            rows, tokens = batch
            ids, lengths = padded(tokens)
            states = self._network.states(ids, lengths, threads)
            for at, row in enumerate(rows if keep_states else ()):
                kept[row] = Tokens(tokens[at], states.last[at, : lengths[at]])
            config, opening = self.checkpoint.config, self._tokenizer.opening
            return rows, views_of(states, ids, lengths, config, opening)

        views = None
        with track("Reading texts", len(texts)) as advance:
            for rows, own in self._each(run, self._batches(texts, cut), len(texts)):
                if views is None:
                    views = np.empty((len(texts), *own.shape[1:]), np.float32)
                views[rows] = own
                advance(len(rows))
        assert views is not None, "there is always a text"
        return Encoded(views, cut, [kept[row] for row in sorted(kept)])

    def _batches(self, texts: Sequence[str], cut: NDArray[np.bool_]) -> Iterator[Batch]:
        """It fills in `cut` as it goes."""
        order = np.argsort([-len(text) for text in texts], kind="stable")
        for chunk in np.split(order, range(_CHUNK, len(order), _CHUNK)):
            tokens = self._tokenizer([texts[row] for row in chunk])
            cut[chunk] = tokens.cut
            sizes, network = [*map(len, tokens.ids)], self._network
            for batch in batches_by_length(sizes, network.batch_tokens, network.pads):
                yield chunk[batch], [tokens.ids[at] for at in batch]

    def _each(
        self,
        run: Callable[[Batch, int], tuple[Indices, Floats]],
        batches: Iterator[Batch],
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
