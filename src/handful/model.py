"""A fitted model: an encoder, a scorer, and what they were fitted on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from handful.data.entities import is_marked
from handful.data.examples import Examples
from handful.data.labels import Label
from handful.data.preparation import Preparation
from handful.errors import HandfulError, counted, warn
from handful.progress import silent, track

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Source = Literal["given", "model", "abstained", "blank"]

# Texts scored at once: fewer where they are long, or the scorer looks at every token's state.
_CHUNK, _STATES_CHUNK, _CHUNK_CHARACTERS = 2048, 256, 20_000_000
_BLANK_LOGIT = -1e4


class Tokens(NamedTuple):
    ids: Sequence[int]
    states: Floats  # a row for each id


@dataclass(frozen=True)
class Encoded:
    """What an encoder makes of T texts."""

    vectors: Floats  # [T, d]
    cut: NDArray[np.bool_]  # [T], true where the text was longer than the encoder reads
    tokens: Sequence[Tokens] = ()  # for each text, if states were asked for

    def select(self, rows: Indices) -> "Encoded":
        tokens = [self.tokens[row] for row in rows] if self.tokens else ()
        return Encoded(self.vectors[rows], self.cut[rows], tokens)


class Part(Protocol):
    """A piece of a model that can be saved. `kind` selects its loader in `handful.storage`."""

    @property
    def kind(self) -> str: ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the part's files, and return its settings for the manifest."""


class Encoder(Part, Protocol):
    @property
    def limit(self) -> str:
        """How much of a text is read, in words for a message."""

    @property
    def reads_entities(self) -> bool: ...

    def encode(self, texts: Sequence[str], states: bool = False) -> Encoded: ...


class Scorer(Part, Protocol):
    @property
    def needs_states(self) -> bool: ...

    def logits(self, queries: Encoded) -> Floats:
        """Scores [Q, N] whose softmax is the probability of each label.

        The scorer is handed the queries, not asked for label vectors, so that its label vectors
        may depend on the query.
        """


@dataclass(frozen=True)
class Prediction:
    """The answer for one text.

    `source` is "model", or "blank" for an empty text, which has no label and no confidence.
    `alternatives` are the next most likely labels with their probabilities, best first.
    With several labels a row, `label` is a list, and `confidence` is the probability of its least
    likely member or, if it is empty, one less the probability of the likeliest label.
    """

    label: Label | list[Label] | None
    confidence: float | None
    source: Source
    alternatives: tuple[tuple[Label, float], ...] = ()


@dataclass(frozen=True)
class Recipe:
    """How a model was fitted."""

    method: str
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)  # every one, defaults included


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    scorer: Scorer
    examples: Examples
    pool: Floats  # [U, d], the vectors of the unlabelled texts that the fit saw
    recipe: Recipe
    preparation: Preparation
    threshold: float | None = None  # with several labels a row, the probability that says yes

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.examples.labels

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """[Q, N], in the order of `labels`.

        A blank text gives every label the same share or, with several labels a row, none.
        """
        chunks = [shares for _, shares in self._chunks(texts, len(texts))]
        return np.concatenate([np.zeros((0, len(self.labels))), *chunks])

    def predictions(self, texts: Iterable[str], total: int, top_k: int = 1) -> Iterator[Prediction]:
        """As the `total` texts come, so that memory does not grow with their number."""
        if top_k < 1:
            raise HandfulError(f"top_k is {top_k}. Ask for at least 1 label.")
        for chunk, probabilities in self._chunks(texts, total):
            for text, shares in zip(chunk, probabilities, strict=True):
                yield (
                    self._answer(shares, top_k) if text.strip() else Prediction(None, None, "blank")
                )

    def _answer(self, shares: Floats, top_k: int) -> Prediction:
        count = 1 if self.threshold is None else int((shares >= self.threshold).sum())
        order = np.argsort(-shares, kind="stable")[: count + top_k - 1]
        ranked = [(self.labels[index], float(shares[index])) for index in order]
        chosen, others = ranked[:count], tuple(ranked[count:])
        if self.threshold is None:
            return Prediction(*chosen[0], "model", others)
        confidence = chosen[-1][1] if chosen else 1 - float(shares.max())
        return Prediction([label for label, _ in chosen], confidence, "model", others)

    def _chunks(self, texts: Iterable[str], total: int) -> Iterator[tuple[list[str], Floats]]:
        """Each warning is given once, at the end, with its count over all chunks."""
        size = _STATES_CHUNK if self.scorer.needs_states else _CHUNK
        cut, odd = bytearray(), 0
        with track("Labelling", total) if total > size else silent("", 0) as advance:
            for chunk in _batched(texts, size):
                logits = np.full((len(chunk), len(self.labels)), _BLANK_LOGIT)
                if filled := [row for row, text in enumerate(chunk) if text.strip()]:
                    logits[filled], were_cut = self._logits([chunk[row] for row in filled], size)
                    cut += were_cut.tobytes()
                    odd += sum(
                        is_marked(chunk[row]) != self.encoder.reads_entities for row in filled
                    )
                yield chunk, softmax(logits) if self.threshold is None else sigmoid(logits)
                advance(len(chunk))
        warn_of_cut_texts(np.frombuffer(cut, dtype=bool), self.encoder, "text")
        warn_of_entities(odd, self.encoder)

    def _logits(self, texts: Sequence[str], size: int) -> tuple[Floats, NDArray[np.bool_]]:
        """A text in several windows gives each label the score of its best window."""
        logits = np.full((len(texts), len(self.labels)), -np.inf)
        cut = np.zeros(len(texts), dtype=bool)
        pieces = [(row, p) for row, text in enumerate(texts) for p in self.preparation.pieces(text)]
        for start in range(0, len(pieces), size):
            rows, own = zip(*pieces[start : start + size], strict=True)
            queries = self.encoder.encode(own, self.scorer.needs_states)
            np.maximum.at(logits, np.array(rows), self.scorer.logits(queries))
            cut[np.array(rows)[queries.cut]] = True
        return logits, cut


def _batched(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if len(chunk) == size or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def sigmoid(logits: Floats) -> Floats:
    shares: Floats = np.exp(-np.logaddexp(0, -logits))
    return shares


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def unit(vectors: Floats) -> Floats:
    """The rows scaled to length one. A row of zeros stays as it is."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def warn_of_cut_texts(cut: NDArray[np.bool_], encoder: Encoder, noun: str) -> None:
    if cut.any():
        warn(
            f"{counted(int(cut.sum()), noun)} of {len(cut):,} ran past the "
            f"{encoder.limit} that the encoder reads, and the rest was ignored. "
            "Put what matters first, or fit with --window 100 to read long texts whole."
        )


def warn_of_entities(odd: int, encoder: Encoder) -> None:
    """`odd` texts have a head and a tail where the encoder expects none, or the reverse."""
    if odd:
        some = counted(odd, "text")
        warn(
            f"The model compares a head with a tail, and {some} had none. Give both."
            if encoder.reads_entities
            else f"Ignored the head and tail of {some}, since the encoder learned without them."
        )
