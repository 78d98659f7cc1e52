"""From texts to token ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from handful.core.arrays import Mask
from handful.core.checkpoint import Checkpoint
from handful.core.emoji import spell_out_emoji
from handful.core.entities import MARKS, is_marked, unmarked
from handful.core.errors import HandfulError
from handful.core.machine import all_cores_usable

# A text is clipped to this many characters a token before tokenising, so that a line of several
# megabytes costs no more than a page. Prose has about five characters a token.
_CHARACTERS_PER_TOKEN = 40


@dataclass(frozen=True)
class Tokenised:
    """The token ids of each text, and whether each was cut short."""

    ids: list[list[int]]
    cut: Mask


class TextTokenizer:
    """An encoder's tokenizer, with its prefix and length limit. Safe from several threads."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._config = checkpoint.config
        try:
            self._tokenizer = Tokenizer.from_str(checkpoint.tokenizer)
        except Exception as error:  # The library raises no narrower class.
            raise HandfulError(
                f'The tokenizer.json of the encoder "{self._config.name}" cannot be read '
                f"({error}). Download the encoder again, or upgrade the package tokenizers."
            ) from error
        # tokenizer.json may pad and cut at lengths that are not the encoder's own.
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._has_closing_token = self._tokenizer.num_special_tokens_to_add(False) > 1
        # Every text has these tokens: the special ones, and those of the prefix.
        frame = self._tokenizer.encode(self._config.prefix).ids
        self._frame = {*frame}
        # This is the position of a text's first word.
        self.opening = len(frame) - 1 if self._has_closing_token else len(frame)
        self.size: int = self._tokenizer.get_vocab_size()

    def spelling(self, token: int) -> str:
        """Return a token's text, or "" for the special and prefix tokens that every text has."""
        return "" if token in self._frame else self._tokenizer.id_to_token(token) or ""

    def __call__(self, texts: Sequence[str]) -> Tokenised:
        first_marker, limit = self._config.first_marker, self._config.max_tokens
        relations = [bool(first_marker) and is_marked(text) for text in texts]
        texts = [(t if r else unmarked(t)).strip() for t, r in zip(texts, relations, strict=True)]
        clipped = list(map(self._clipped, texts, relations))
        prepared = list(map(self._prepare, clipped))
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
                rows[at] = _cut_around_markers(row, first_marker, limit)
            elif self._has_closing_token:
                rows[at] = [*row[: limit - 1], row[-1]]
            else:
                rows[at] = row[:limit]
        cut |= [len(kept) < len(text) for kept, text in zip(clipped, texts, strict=True)]
        return Tokenised(rows, cut)

    def _clipped(self, text: str, relation: bool) -> str:
        clip, most = self._config.max_tokens * _CHARACTERS_PER_TOKEN, self._config.max_words
        if relation:
            return _clip_around_marks(text, clip)
        words = text[:clip].split(maxsplit=most) if most else []
        return " ".join(words[:most]) if len(words) > most else text[:clip]

    def _prepare(self, text: str) -> str:
        text = spell_out_emoji(text) if self._config.names_emoji else text
        # A lone surrogate, as left by cutting an emoji in half, is not valid for the tokenizer.
        text = self._config.prefix + text.encode(errors="replace").decode()
        return text.lower() if self._config.lower_case else text


def _clip_around_marks(text: str, most: int) -> str:
    """Shorten each stretch between marks to `most` characters, taken from its two ends."""
    parts = re.split(f"([{MARKS}])", text)
    return "".join(p if len(p) <= most else f"{p[: most // 2]} {p[-most // 2 :]}" for p in parts)


def _cut_around_markers(ids: Sequence[int], first: int, most: int) -> list[int]:
    """Keep `most` tokens, in order: the first, the last, and those nearest to a marker."""
    places = np.arange(len(ids))
    markers = places[np.isin(ids, first + np.arange(4))]
    distances = np.abs(places[:, None] - markers).min(axis=1)
    distances[[0, -1]] = 0
    return [ids[at] for at in np.sort(np.argsort(distances, kind="stable")[:most])]
