"""A fitted model: an encoder, a scorer, and what they were fitted on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from handful.core.entities import is_marked
from handful.core.errors import counted, warn
from handful.core.examples import Examples
from handful.core.labels import Label
from handful.core.preparation import Preparation
from handful.core.progress import silent, track

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]

# Texts scored at once: fewer where they are long, or the scorer looks at every token's state.
_CHUNK, _STATES_CHUNK, _CHUNK_CHARACTERS = 4096, 256, 20_000_000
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
    def precision(self) -> str: ...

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
class Recipe:
    """How a model was fitted, and so how to fit it again."""

    method: str
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)  # every one, defaults included
    encoder: str = "default"  # the name or the folder that it started from
    word_vectors: str | None = None
    background: bool = False
    tuned: bool = False  # whether the encoder has seen the examples


@dataclass(frozen=True)
class Estimate:
    """The accuracy to expect on texts like the examples, with an interval that holds it 9 times
    in 10. `examples` is how many were held out to find it."""

    accuracy: float
    low: float
    high: float
    examples: int


@dataclass(frozen=True)
class Scope:
    """Which texts fit some label: those whose best score reaches the threshold."""

    scorer: Scorer
    threshold: float
    other: int | None = None  # the label that receives the texts which do not
    sharpness: float = 1.0  # of the sigmoid that says how far a text belongs to that label

    def with_other(self, probabilities: Floats, nearness: Floats) -> Floats:
        if self.other is None:
            return probabilities
        outside = sigmoid(self.sharpness * (self.threshold - nearness))
        probabilities = probabilities * (1 - outside[:, None])
        probabilities[:, self.other] += outside
        return probabilities


class Scores(NamedTuple):
    """A blank text gives every label the same share or, with several labels a row, none."""

    probabilities: Floats  # [Q, N]
    in_scope: NDArray[np.bool_]  # [Q]
    cut: NDArray[np.bool_]  # [Q]


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    scorer: Scorer
    scope: Scope
    examples: Examples
    pool: Floats  # [U, V, d], the encoder's views of the unlabelled texts that the fit saw
    recipe: Recipe
    preparation: Preparation
    threshold: float | None = None  # with several labels a row, the probability that says yes
    estimate: Estimate | None = None
    learner: Part | None = None  # what an episodic model needs to learn other labels
    teacher: "Model | None" = None  # in a cascade, the model that takes the doubtful texts
    doubt: float = 0.0  # the lead below which a text goes to the teacher

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.examples.labels

    @property
    def catch_all(self) -> Label | None:
        return None if self.scope.other is None else self.labels[self.scope.other]

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """[Q, N], in the order of `labels`."""
        chunks = [scores.probabilities for _, scores in self.scored(texts, len(texts))]
        return np.concatenate([np.zeros((0, len(self.labels))), *chunks])

    def scored(self, texts: Iterable[str], total: int) -> Iterator[tuple[list[str], Scores]]:
        """Chunk by chunk, so that memory does not grow with the `total` number of texts.

        Each warning is given once, at the end, with its count over all chunks.
        """
        cut, odd, expected = bytearray(), 0, self.encoder.reads_entities
        with track("Labelling", total) if total > self._size else silent("", 0) as advance:
            for chunk in _batched(texts, self._size):
                scores = self.scores(chunk)
                cut += scores.cut.tobytes()
                odd += sum(is_marked(text) != expected for text in chunk if text.strip())
                yield chunk, scores
                advance(len(chunk))
        warn_of_cut_texts(np.frombuffer(cut, dtype=bool), self.encoder, "text")
        warn_of_entities(odd, self.encoder)

    def scores(self, texts: Sequence[str]) -> Scores:
        logits, closeness, cut = self.logits(texts)
        nearness = closeness.max(axis=1)
        probabilities = softmax(logits) if self.threshold is None else sigmoid(logits)
        scores = Scores(
            self.scope.with_other(probabilities, nearness), nearness >= self.scope.threshold, cut
        )
        if self.teacher is not None:
            doubtful = np.flatnonzero(self.leads(scores.probabilities) < self.doubt)
            better = self.teacher.scores([texts[row] for row in doubtful.tolist()])
            for own, theirs in zip(scores, better, strict=True):
                own[doubtful] = theirs
        return scores

    def leads(self, probabilities: Floats) -> Floats:
        """[Q]: how far each text is from getting another answer."""
        leads: Floats
        if self.threshold is None:
            leads = np.diff(np.partition(probabilities, -2, axis=1)[:, -2:], axis=1)[:, 0]
        else:
            leads = np.abs(probabilities - self.threshold).min(axis=1)
        return leads

    def logits(self, texts: Sequence[str]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """The scorer's and the scope's scores [Q, N], and which texts were cut.

        A text in several windows gives each label the score of its best window.
        """
        both = np.full((len(texts), 2, len(self.labels)), _BLANK_LOGIT)
        cut = np.zeros(len(texts), dtype=bool)
        pieces_of = self.preparation.pieces
        pieces = [
            (row, p) for row, text in enumerate(texts) if text.strip() for p in pieces_of(text)
        ]
        for start in range(0, len(pieces), self._size):
            places, own = zip(*pieces[start : start + self._size], strict=True)
            rows, queries = np.array(places), self.encoder.encode(own, self.scorer.needs_states)
            found = np.stack([self.scorer.logits(queries), self.scope.scorer.logits(queries)], 1)
            if self.preparation.window:
                np.maximum.at(both, rows, found)
            else:
                both[rows] = found
            cut[rows[queries.cut]] = True
        return both[:, 0], both[:, 1], cut

    @property
    def _size(self) -> int:
        return _STATES_CHUNK if self.scorer.needs_states else _CHUNK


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
    probabilities: Floats = np.exp(-np.logaddexp(0, -logits))
    return probabilities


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
