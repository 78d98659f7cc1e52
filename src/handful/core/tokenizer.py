"""From texts to token ids, and from token ids to batches with little padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from handful.core.checkpoint import Checkpoint
from handful.core.entities import is_marked, unmarked
from handful.core.machine import all_cores_usable
from handful.core.model import Indices
from handful.encoders.markers import clipped_around_marks, cut_around_markers

# A text is clipped to this many characters a token before tokenising, so that a line of several
# megabytes costs no more than a page. Prose has about five characters a token.
_CHARACTERS_PER_TOKEN = 40


@dataclass(frozen=True)
class Tokenised:
    ids: list[list[int]]
    cut: NDArray[np.bool_]


class TextTokenizer:
    """An encoder's tokenizer, with its prefix and length limit. Safe from several threads."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._config = checkpoint.config
        self._tokenizer = Tokenizer.from_str(checkpoint.tokenizer)
        # tokenizer.json may pad and cut at lengths that are not the encoder's own.
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._closes = self._tokenizer.num_special_tokens_to_add(False) > 1
        self.opening = len(self._tokenizer.encode(self._config.prefix).ids) - self._closes

    def __call__(self, texts: Sequence[str]) -> Tokenised:
        first, limit = self._config.first_marker, self._config.max_tokens
        relations = [bool(first) and is_marked(text) for text in texts]
        texts = [(t if r else unmarked(t)).strip() for t, r in zip(texts, relations, strict=True)]
        starts = list(map(self._clipped, texts, relations))
        prepared = list(map(self._prepare, starts))
        # The tokenizer's own threads take no limit once they have started.
        if len(texts) > 1 and all_cores_usable():
            encodings = self._tokenizer.encode_batch_fast(prepared)
        else:
            encodings = list(map(self._tokenizer.encode, prepared))
        rows = [encoding.ids or [0] for encoding in encodings]
        cut = np.array([len(row) > limit for row in rows])
        for at in np.flatnonzero(cut):
            row = rows[at]
            if relations[at]:
                rows[at] = cut_around_markers(row, first, limit)
            else:
                rows[at] = [*row[: limit - 1], row[-1 if self._closes else limit - 1]]
        cut |= [len(start) < len(text) for start, text in zip(starts, texts, strict=True)]
        return Tokenised(rows, cut)

    def _clipped(self, text: str, relation: bool) -> str:
        clip, most = self._config.max_tokens * _CHARACTERS_PER_TOKEN, self._config.max_words
        if relation:
            return clipped_around_marks(text, clip)
        words = text[:clip].split(maxsplit=most) if most else []
        return " ".join(words[:most]) if len(words) > most else text[:clip]

    def _prepare(self, text: str) -> str:
        # A lone surrogate, as left by cutting an emoji in half, is not valid for the tokenizer.
        text = self._config.prefix + text.encode(errors="replace").decode()
        return text.lower() if self._config.lower_case else text


def batches_by_length(
    lengths: Sequence[int], most_tokens: int, pads: bool = True
) -> Iterator[Indices]:
    """Row numbers, longest first, in batches of at most `most_tokens`, padding included."""
    order = np.argsort([-length for length in lengths], kind="stable")
    alike = np.flatnonzero(np.diff(np.array(lengths)[order])) + 1
    for rows in [order] if pads else np.split(order, alike):
        while len(rows):
            size = max(1, most_tokens // lengths[rows[0]])
            yield rows[:size]
            rows = rows[size:]


def padded(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Token ids [B, T], padded with zeros that attention and pooling mask, and lengths [B]."""
    lengths = np.array([len(row) for row in rows], dtype=np.int32)
    ids = np.zeros((len(rows), lengths.max()), dtype=np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return ids, lengths
