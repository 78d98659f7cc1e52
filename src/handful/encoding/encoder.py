"""An encoder: tokenise, batch by length, run the network, pool."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from handful.encoding.checkpoint import Checkpoint
from handful.encoding.language import warn_if_not_english
from handful.encoding.markers import entity_weights
from handful.encoding.tokens import TextTokenizer, batches_by_length, padded
from handful.model import Encoded, Floats, Indices, Tokens, unit
from handful.progress import Advance, track

# Texts tokenised at once: enough to find texts of like length, and few enough to bound memory.
_CHUNK = 4096


class Network(Protocol):
    workers: int  # how many batches to run at once
    batch_tokens: int

    def states(self, ids: NDArray[np.int64], lengths: NDArray[np.int32]) -> Floats:
        """Token states [B, T, d] for padded ids [B, T]."""


class NetworkEncoder:
    def __init__(self, checkpoint: Checkpoint, network: Callable[[Checkpoint], Network]) -> None:
        self.checkpoint = checkpoint
        self._network_type = network
        self._network = network(checkpoint)
        self._tokenizer = TextTokenizer(checkpoint)

    def __reduce__(self) -> tuple[Any, ...]:
        # A runtime session cannot be copied, but scikit-learn's tools copy fitted estimators.
        return type(self), (self.checkpoint, self._network_type)

    @property
    def kind(self) -> str:
        return self.checkpoint.kind

    @property
    def limit(self) -> str:
        reading = self.checkpoint.reading
        return f"{reading.max_words} words" if reading.max_words else f"{reading.max_tokens} tokens"

    @property
    def reads_entities(self) -> bool:
        return bool(self.checkpoint.reading.first_marker)

    def save(self, folder: Path) -> dict[str, Any]:
        return self.checkpoint.save(folder)

    def encode(self, texts: Sequence[str], states: bool = False) -> Encoded:
        """Vectors for one text or more."""
        vocabulary = self.checkpoint.reading.first_marker or self.checkpoint.config.get(
            "vocab_size", 0
        )
        warn_if_not_english(texts, self.checkpoint.reading.name, vocabulary)
        with track("Reading texts", len(texts)) as advance:
            chunks = [
                self._encode_chunk(texts[start : start + _CHUNK], states, advance)
                for start in range(0, len(texts), _CHUNK)
            ]
        return Encoded(
            np.concatenate([chunk.vectors for chunk in chunks]),
            np.concatenate([chunk.cut for chunk in chunks]),
            [tokens for chunk in chunks for tokens in chunk.tokens],
        )

    def _encode_chunk(self, texts: Sequence[str], keep_states: bool, advance: Advance) -> Encoded:
        tokens = self._tokenizer(texts)
        sizes = [len(row) for row in tokens.ids]
        batches = list(batches_by_length(sizes, self._network.batch_tokens))
        kept: dict[int, Tokens] = {}

        def run(batch: Indices) -> Floats:
            ids, lengths = padded([tokens.ids[row] for row in batch])
            states = self._network.states(ids, lengths)
            for at, row in enumerate(batch if keep_states else ()):
                kept[row] = Tokens(tokens.ids[row], states[at, : sizes[row]])
            return self._pool(ids, states, lengths)

        results = []
        with ThreadPoolExecutor(self._network.workers) as threads:
            for vectors in threads.map(run, batches):
                results.append(vectors)
                advance(len(vectors))
        vectors = np.concatenate(results)[np.argsort(np.concatenate(batches))]
        return Encoded(vectors, tokens.cut, [kept[row] for row in sorted(kept)])

    def _pool(self, ids: Indices, states: Floats, lengths: NDArray[np.int32]) -> Floats:
        reading = self.checkpoint.reading
        real = (np.arange(states.shape[1]) < lengths[:, None])[..., None]
        vectors: Floats
        match reading.pooling:
            case _ if reading.pool_entities:
                picked = entity_weights(ids, lengths, reading.first_marker) @ states
                vectors = picked.reshape(len(states), -1)
            case "cls":
                vectors = states[:, 0].copy()
            case "lasttoken":
                vectors = states[np.arange(len(states)), lengths - 1]
            case "max":
                vectors = states.max(axis=1, where=real, initial=-np.inf)
            case "sum":
                vectors = (states * real).sum(axis=1)
            case _:
                vectors = (states * real).sum(axis=1) / lengths[:, None].astype(np.float32)
        return unit(vectors) if reading.normalise else vectors
