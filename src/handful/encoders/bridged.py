"""An English encoder with a multilingual one beside it, which reads the texts in other languages.

A linear map, the bridge, carries the second encoder's vector of a text to where the first would put
its English translation. So all texts lie in one space, and examples in any language teach the rest.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.checkpoint import BRIDGE_BIAS, BRIDGE_WEIGHTS, Checkpoint
from handful.core.embedded import Embed, Embedded, Encoder, embed_uncached
from handful.core.language import PERHAPS_FOREIGN, foreignness


class BridgedEncoder:
    def __init__(self, english: Encoder, second: Encoder) -> None:
        self.english, self.second = english, second
        self.checkpoint: Checkpoint = replace(english.checkpoint, second=second.checkpoint)
        self.backend = english.backend

    def embed(self, texts: Sequence[str], states: bool = False) -> Embedded:
        return self.embed_by(embed_uncached, texts)

    def embed_by(self, embed: Embed, texts: Sequence[str]) -> Embedded:
        """Embed each text through `embed`, with the encoder for its language."""
        is_foreign = foreignness(texts, self.checkpoint) > PERHAPS_FOREIGN
        english_rows, foreign_rows = np.flatnonzero(~is_foreign), np.flatnonzero(is_foreign)
        english = embed(self.english, [texts[row] for row in english_rows.tolist()])
        if not len(foreign_rows):
            return english
        foreign = embed(self.second, [texts[row] for row in foreign_rows.tolist()])
        both = english + replace(foreign, views=self._carry_over(foreign.vectors()))
        return both.select(np.argsort(np.r_[english_rows, foreign_rows]))

    def _carry_over(self, vectors: Floats) -> Floats:
        """Map the second encoder's unit vectors [T, d] to the English encoder's views [T, V, d]."""
        weights, bias = (self.second.checkpoint.weights[n] for n in (BRIDGE_WEIGHTS, BRIDGE_BIAS))
        # The product is taken row by row, so that a text's last bits do not depend on its batch.
        views = np.array([vector @ weights for vector in vectors]) + bias.ravel()
        return unit(views.reshape(len(vectors), *bias.shape))
