"""An encoder that reads each text once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from handful.model import Encoded, Encoder, Floats


class RememberingEncoder:
    """For a job that fits on texts and then labels them. It grows with every text it is given."""

    def __init__(self, encoder: Encoder) -> None:
        self.inner = encoder
        self.kind = encoder.kind
        self.limit = encoder.limit
        self.reads_entities = encoder.reads_entities
        self._known: dict[str, tuple[Floats, bool]] = {}

    def save(self, folder: Path) -> dict[str, Any]:
        return self.inner.save(folder)

    def encode(self, texts: Sequence[str], states: bool = False) -> Encoded:
        if states:  # too large to keep
            return self.inner.encode(texts, states)
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            encoded = self.inner.encode(new)
            self._known.update(
                zip(new, zip(encoded.vectors, encoded.cut, strict=True), strict=True)
            )
        vectors, cut = zip(*(self._known[text] for text in texts), strict=True)
        return Encoded(np.stack(vectors), np.array(cut))
