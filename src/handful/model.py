"""A fitted model: an encoder, a scorer, and what they were fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from handful.data.entities import is_marked
from handful.data.examples import Examples
from handful.data.labels import Label
from handful.errors import HandfulError, counted, warn
from handful.progress import silent, track

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Source = Literal["given", "model", "abstained", "blank"]

# Texts scored at once by a scorer that looks at every token, to bound the memory of their states.
_STATES_CHUNK = 256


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
    """

    label: Label | None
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
    text_columns: tuple[str, ...] = ()  # the columns that the examples' texts were joined from

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.examples.labels

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """[Q, N], in the order of `labels`. A blank text gives every label the same share."""
        logits = np.zeros((len(texts), len(self.labels)))
        filled = [row for row, text in enumerate(texts) if text.strip()]
        if filled:
            logits[filled] = self._logits([texts[row] for row in filled])
        return softmax(logits)

    def _logits(self, texts: Sequence[str]) -> Floats:
        warn_of_entities(texts, self.encoder)
        states = self.scorer.needs_states
        size = _STATES_CHUNK if states else len(texts)
        logits, cut = [], []
        with track("Labelling", len(texts)) if len(texts) > size else silent("", 0) as advance:
            for start in range(0, len(texts), size):
                queries = self.encoder.encode(texts[start : start + size], states)
                logits.append(self.scorer.logits(queries))
                cut.append(queries.cut)
                advance(len(queries.cut))
        warn_of_cut_texts(np.concatenate(cut), self.encoder, "text")
        return np.concatenate(logits)

    def predictions(self, texts: Sequence[str], top_k: int = 1) -> list[Prediction]:
        if top_k < 1:
            raise HandfulError(f"top_k is {top_k}. Ask for at least 1 label.")
        answers = []
        for text, shares in zip(texts, self.probabilities(texts), strict=True):
            if text.strip():
                order = np.argsort(-shares, kind="stable")[:top_k]
                best, *others = [(self.labels[index], float(shares[index])) for index in order]
                answers.append(Prediction(*best, "model", tuple(others)))
            else:
                answers.append(Prediction(None, None, "blank"))
        return answers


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
            "Put what matters first, such as a subject line."
        )


def warn_of_entities(texts: Sequence[str], encoder: Encoder) -> None:
    if odd := sum(is_marked(text) != encoder.reads_entities for text in texts):
        some = counted(odd, "text")
        warn(
            f"The model compares a head with a tail, and {some} had none. Give both."
            if encoder.reads_entities
            else f"Ignored the head and tail of {some}, since the encoder learned without them."
        )
