"""Texts as a model reads them. Each block of features is computed once, when it is first needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.context import Context
from handful.core.decisions import Scorer
from handful.core.embedded import Embed, Embedded, Encoder, Features
from handful.core.grams import Sparse, count_grams
from handful.core.language import CLEARLY_FOREIGN, foreignness
from handful.core.preparation import Preparation


class Pieces:
    """Some cleaned texts, or windows of them. `rows` says which text each belongs to."""

    def __init__(
        self, encoder: Encoder, rows: Indices, texts: Sequence[str], embedded: Embedded
    ) -> None:
        self._encoder, self.rows, self.texts, self.embedded = encoder, rows, texts, embedded
        self._mixed: tuple[Sequence[float], Features] | None = None
        self._blocks: tuple[Mapping[str, Scorer], Floats | float] | None = None

    def features(self, mix: Sequence[float]) -> Features:
        if (mixed := self._mixed) is None or mixed[0] != mix:
            self._mixed = mixed = mix, self.embedded.features(mix)
        return mixed[1]

    def block_logits(self, blocks: Mapping[str, Scorer], mix: Sequence[float]) -> Floats | float:
        """Sum the blocks' logits. They are kept, since a quick solve changes no block."""
        if (kept := self._blocks) is None or kept[0] is not blocks:
            features = self.features(mix)
            if any(block.kind == "ridge" for block in blocks.values()):
                features = replace(features, grams=self.grams)
            self._blocks = kept = blocks, sum(block.logits(features) for block in blocks.values())
        return kept[1]

    @cached_property
    def is_foreign(self) -> Mask:
        return foreignness(self.texts, self._encoder.checkpoint) > CLEARLY_FOREIGN

    @cached_property
    def grams(self) -> Sparse:
        return count_grams(self._encoder, self.texts)


class Queries(NamedTuple):
    texts: Sequence[str]
    pieces: Iterable[Pieces]  # which may be read only as they are scored
    silent: Sequence[int]  # the texts that say nothing
    contexts: Sequence[Context] = ()  # for each text, if they are known


def read_pieces(
    encoder: Encoder,
    preparation: Preparation,
    texts: Iterable[tuple[int, str]],
    embed: Embed,
    size: int,
) -> Iterator[Pieces]:
    """Encode texts, which come with their rows, `size` pieces at a time."""
    pieces = [(row, p) for row, text in texts if text.strip() for p in preparation.pieces(text)]
    for start in range(0, len(pieces), size):
        rows, chunk = zip(*pieces[start : start + size], strict=True)
        yield Pieces(encoder, np.array(rows), chunk, embed(encoder, chunk))
