"""Texts as a model reads them. Each block of features is computed once, when it is first needed."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np

from handful.core.arrays import Floats, Mask, unit
from handful.core.context import Context
from handful.core.cutting import MOST_CHARACTERS, ColumnText, Span, count_words, halves, is_long
from handful.core.decisions import Scorer
from handful.core.embedded import NO_TEXTS, Embed, Embedded, Encoder, Features, reusing, text_key
from handful.core.entities import is_marked
from handful.core.grams import Sparse, gram_counter
from handful.core.language import CLEARLY_FOREIGN, foreignness
from handful.core.passages import Focus, Passages
from handful.core.preparation import Preparation

Item = TypeVar("Item")

_CHUNK_CHARACTERS = 150_000  # This bounds the passages that are in memory at once.
_MOST_HALVINGS = 8
# A passage's n-grams are counted if it has at least this share of its text's highest weight.
_ON_THE_SUBJECT = 0.3


class Pieces:
    """Some cleaned texts, or windows of them, with the vectors of their passages.

    `rows` says which row each belongs to. A piece's own vector is the mean of its passages', unless
    it is short enough to be read whole as well.
    """

    def __init__(
        self,
        encoder: Encoder,
        preparation: Preparation,
        texts: Sequence[str],
        embed: Embed,
        rows: Sequence[int] = (),
    ) -> None:
        self.encoder, self._reading = encoder, preparation.reading
        self.texts, self.rows = texts, np.array(rows, int)
        self._spans = [*map(preparation.passage_spans, texts)]
        self.passage_texts = self._slice_passages()
        self._encoded = embed(encoder, self.passage_texts) if texts else NO_TEXTS
        for _ in range(_MOST_HALVINGS):
            if self._reading == "opening" or not self._encoded.cut.any():
                break
            self._halve(self._encoded.cut, reusing(encoder, self._encoded, embed))
        self._whole_places: list[int] = []
        if self._reading == "clauses":
            self._whole_places = [
                at
                for at, text in enumerate(texts)
                if self._spans[at] != [(0, len(text))] and preparation.is_also_read_whole(text)
            ]
        self.whole_texts = [texts[at] for at in self._whole_places]
        self._wholes = embed(encoder, self.whole_texts) if self.whole_texts else NO_TEXTS
        self._focused: Focused | None = None

    @property
    def encoded(self) -> Iterable[tuple[Sequence[str], Embedded]]:
        """The texts that the encoder has read, with their vectors: passages, then whole pieces."""
        return (self.passage_texts, self._encoded), (self.whole_texts, self._wholes)

    @cached_property
    def is_long(self) -> Mask:
        rows = zip(self.texts, self._spans, strict=True)
        return np.array([len(s) > 1 and is_long(text, self._reading) for text, s in rows], bool)

    @cached_property
    def is_foreign(self) -> Mask:
        return foreignness(self.texts, self.encoder.checkpoint) > CLEARLY_FOREIGN

    def typical(self) -> Embedded:
        """Return the vectors of the passages of the pieces that are not long."""
        if not self.is_long.any():
            return self._encoded
        return self._encoded.select(np.flatnonzero(~self.is_long[self._unweighted.owners]).tolist())

    def focused(self, focus: Focus | None) -> "Focused":
        """Weigh the passages of long pieces by how near they are to the `focus`."""
        focus = focus if self.is_long.any() else None
        cached = self._focused
        if cached is None or cached.focus is not focus:
            passages = self._weighted(focus) if focus else self._unweighted
            self._focused = cached = Focused(self, focus, passages, self._pooled(passages))
        return cached

    def _weighted(self, focus: Focus) -> Passages:
        passages = self._unweighted
        in_long_piece, relevance = self.is_long[passages.owners], passages.relevance.copy()
        vectors = unit(passages.embedded.views[in_long_piece, 0])
        relevance[in_long_piece] = focus.relevance(vectors, passages.counts[self.is_long])
        # Weights are relative to the best passage, so a text all off the subject is still read.
        relevance -= passages.highest(relevance)[passages.owners]
        return replace(passages, relevance=relevance)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether each piece is its own only passage."""
        return self.passage_texts == [*self.texts]

    @cached_property
    def _unweighted(self) -> Passages:
        if self._is_plain and not any(isinstance(text, ColumnText) for text in self.texts):
            return Passages.whole(self._encoded)
        columns = [
            bisect_right(text.starts, start) - 1 if isinstance(text, ColumnText) else -1
            for text, spans in zip(self.texts, self._spans, strict=True)
            for start, _ in spans
        ]
        keys, counts = [*map(text_key, self.texts)], np.array([*map(len, self._spans)], int)
        relevance = np.zeros(len(columns), "f4")
        return Passages(keys, counts, self._encoded, np.array(columns), relevance)

    def _pooled(self, passages: Passages) -> Embedded:
        """Average each piece's passages into one vector, weighted by length and relevance."""
        if self._is_plain:
            return self._encoded
        sizes = np.sqrt([*map(count_words, self.passage_texts)], dtype="f4").clip(1)
        weights = sizes * np.exp(passages.relevance)
        views = passages.embedded.views[passages.starts]
        for at in np.flatnonzero(passages.counts > 1).tolist():
            members = slice(passages.starts[at], passages.starts[at] + passages.counts[at])
            views[at] = unit(np.tensordot(weights[members], passages.embedded.views[members], 1))
        if self._whole_places:
            views[self._whole_places] = self._wholes.views
        is_cut = np.array([len(text) > MOST_CHARACTERS for text in self.texts], bool)
        is_cut[passages.owners[passages.embedded.cut]] = True
        return Embedded(passages.keys, views, is_cut)

    def _slice_passages(self) -> list[str]:
        rows = zip(self.texts, self._spans, strict=True)
        return [text[start:end] for text, spans in rows for start, end in spans]

    def _halve(self, is_cut: Mask, embed: Embed) -> None:
        """Cut in two each passage that had too many tokens for the encoder, and encode again."""
        cut_flags = iter(is_cut.tolist())

        def parts(text: str, span: Span) -> Sequence[Span]:
            return halves(text, span) if next(cut_flags) and not is_marked(text) else [span]

        rows = zip(self.texts, self._spans, strict=True)
        self._spans = [[part for s in spans for part in parts(text, s)] for text, spans in rows]
        self.passage_texts = self._slice_passages()
        self._encoded = embed(self.encoder, self.passage_texts)


class Focused:
    """Pieces whose passages have been weighted, and pooled into one vector for each piece."""

    def __init__(
        self, pieces: Pieces, focus: Focus | None, passages: Passages, embedded: Embedded
    ) -> None:
        self.focus, self.passages, self.embedded = focus, passages, embedded
        # `Pieces` refers to this object, so a reference back would delay freeing both.
        self._texts, self._passage_texts = pieces.texts, pieces.passage_texts
        self._encoder = pieces.encoder
        self._mixed: tuple[Sequence[float], Features] | None = None
        self._blocks: tuple[Mapping[str, Scorer], Floats | float] | None = None

    def features(self, mix: Sequence[float]) -> Features:
        if (mixed := self._mixed) is None or mixed[0] != mix:
            self._mixed = mixed = mix, self.embedded.features(mix)
        return mixed[1]

    def block_logits(self, blocks: Mapping[str, Scorer], mix: Sequence[float]) -> Floats | float:
        """Sum the blocks' logits. The sum is kept, since a quick refit changes no block."""
        if (cached := self._blocks) is None or cached[0] is not blocks:
            features = self.features(mix)
            if any(getattr(block, "needs_grams", False) for block in blocks.values()):
                grams = gram_counter(self._encoder).of_counts(self._token_counts)
                features = replace(features, grams=grams)
            self._blocks = cached = blocks, sum(block.logits(features) for block in blocks.values())
        return cached[1]

    @cached_property
    def subjects(self) -> list[str]:
        """Each piece without its passages that are off the subject, for counting its n-grams."""
        subjects, passages = [*self._texts], self.passages
        is_relevant = passages.relevance >= np.log(_ON_THE_SUBJECT)
        for at in np.unique(passages.owners[~is_relevant]).tolist():
            members = slice(passages.starts[at], passages.starts[at] + passages.counts[at])
            subjects[at] = " ".join(compress(self._passage_texts[members], is_relevant[members]))
        return subjects

    @cached_property
    def _token_counts(self) -> Sparse:
        return gram_counter(self._encoder).count_tokens(self.subjects)


class Queries(NamedTuple):
    """The texts that a model is asked to score, with their encoded pieces."""

    texts: Sequence[str]
    pieces: Iterable[Pieces]  # This may be an iterator that encodes them as they are scored.
    silent: Sequence[int]  # The positions of the texts that say nothing.
    contexts: Sequence[Context] = ()  # One for each text, if they are known.


def read_pieces(
    encoder: Encoder,
    preparation: Preparation,
    texts: Iterable[tuple[int, str]],
    embed: Embed,
    size: int,
) -> Iterator[Pieces]:
    """Encode texts, which come with their rows, up to `size` pieces at a time."""
    pieces = ((row, p) for row, text in texts if text.strip() for p in preparation.pieces(text))
    for chunk in in_chunks(pieces, size, lambda pair: pair[1]):
        rows, chunk_texts = zip(*chunk, strict=True)
        yield Pieces(encoder, preparation, chunk_texts, embed, rows)


def in_chunks(
    items: Iterable[Item], size: int, text_of: Callable[[Item], str]
) -> Iterator[list[Item]]:
    """Yield up to `size` items at a time, and fewer if their texts are long."""
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += len(text_of(item))
        if len(chunk) == size or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
