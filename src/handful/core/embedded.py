"""Texts as vectors. An encoder makes an `Embedded` once, and every later step is handed it."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.checkpoint import Checkpoint

KEY_BYTES = 16
UNKNOWN_KEY = bytes(KEY_BYTES)  # Format 1 saved no keys for the rows of a pool.


def text_key(text: str) -> bytes:
    """Return the hash by which a text is known where the text itself is not kept."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=KEY_BYTES).digest()


class Tokens(NamedTuple):
    """The tokens of one text, with a network's state for each."""

    ids: Sequence[int]
    states: Floats


@dataclass(frozen=True)
class Features:
    """The input of a scorer, for T texts."""

    vectors: Floats  # [T, d]
    tokens: Sequence[Tokens] = ()  # One for each text, if states were asked for.
    grams: Any = None  # Sparse counts of character n-grams, if a scorer needs them.
    views: Any = None  # [T, V, d], from which `vectors` were mixed.

    def select(self, rows: Indices) -> "Features":
        tokens = [self.tokens[row] for row in rows] if self.tokens else ()
        grams = None if self.grams is None else self.grams[rows]
        views = None if self.views is None else self.views[rows]
        return Features(self.vectors[rows], tokens, grams, views)


@dataclass(frozen=True, eq=False)
class Embedded:
    """The vectors that one encoder gave to T texts, each of which is known by its `text_key`."""

    keys: Sequence[bytes]
    views: Floats  # [T, V, d]. The first view is the encoder's own vector.
    cut: Mask  # [T], true where the text was longer than the encoder reads.
    tokens: Sequence[Tokens] = ()  # One for each text, if states were asked for.

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, text: str) -> bool:
        return bool(self.keys) and text_key(text) in self.rows

    def __add__(self, other: "Embedded") -> "Embedded":
        return Embedded.joined([self, other])

    @staticmethod
    def joined(parts: Iterable["Embedded"]) -> "Embedded":
        parts = [part for part in parts if part]
        if len(parts) < 2:
            return parts[0] if parts else NO_TEXTS
        return Embedded(
            [key for part in parts for key in part.keys],
            np.concatenate([part.views for part in parts]),
            np.concatenate([part.cut for part in parts]),
        )

    def select(self, rows: Iterable[int]) -> "Embedded":
        rows = list(rows)
        tokens = [self.tokens[row] for row in rows] if self.tokens else ()
        return Embedded([self.keys[row] for row in rows], self.views[rows], self.cut[rows], tokens)

    def of(self, texts: Iterable[str]) -> "Embedded":
        """Select the rows of these texts, all of which must be present."""
        return self.select(self.rows[text_key(text)] for text in texts)

    def features(self, mix: Sequence[float] = ()) -> Features:
        """Mix the views with these weights. Without any, use the encoder's own vector."""
        if not self:
            return Features(np.zeros((0, self.views.shape[2]), np.float32), views=self.views)
        if not mix:
            return Features(np.ascontiguousarray(self.views[:, 0]), self.tokens, views=self.views)
        parts = (unit(self.views[:, at]) * np.float32(w) for at, w in enumerate(mix) if w)
        return Features(unit(sum(parts, np.zeros(1, np.float32))), self.tokens, views=self.views)

    def vectors(self, mix: Sequence[float] = ()) -> Floats:
        """Return the mixed vectors [T, d], scaled to length one."""
        return self.features(mix).vectors if mix else unit(self.views[:, 0])

    @cached_property
    def rows(self) -> dict[bytes, int]:
        """Map each key to its row."""
        return {key: row for row, key in enumerate(self.keys)}


NO_TEXTS = Embedded((), np.zeros((0, 1, 0), np.float32), np.zeros(0, bool))


class Encoder(Protocol):
    @property
    def checkpoint(self) -> Checkpoint: ...

    @property
    def backend(self) -> str:
        """The library and device that run the network. They can change a vector's last bits."""

    def embed(self, texts: Sequence[str], states: bool = False) -> Embedded:
        """Read one text or more. With `states`, keep each token's state too."""


# A function that embeds texts, by running the encoder or by looking up vectors that it has made.
Embed = Callable[[Encoder, Sequence[str]], Embedded]


def embed_uncached(encoder: Encoder, texts: Sequence[str]) -> Embedded:
    return embed_missing(NO_TEXTS, texts, encoder.embed)


def reusing(maker: Encoder, known: Embedded, embed: Embed = embed_uncached) -> Embed:
    """Return an `Embed` that reuses the `known` vectors of `maker`, and else calls `embed`."""

    def reuse(encoder: Encoder, texts: Sequence[str]) -> Embedded:
        reusable = known if encoder is maker else NO_TEXTS
        return embed_missing(reusable, texts, partial(embed, encoder))

    return reuse


def embed_missing(
    known: Embedded, texts: Sequence[str], read: Callable[[Sequence[str]], Embedded]
) -> Embedded:
    """Return a row for each text, calling `read` only for the distinct texts that are unknown."""
    if not known and len({*texts}) == len(texts) > 0:
        return read(texts)
    keys = [*map(text_key, texts)]
    rows = np.array([known.rows.get(key, -1) for key in keys], int)
    if (is_known := rows >= 0).all():
        return known.select(rows.tolist())
    new = read([*dict.fromkeys(compress(texts, ~is_known))])
    if len(new) == len(texts):
        return new
    rows[~is_known] = [new.rows[key] for key in compress(keys, ~is_known)]
    # Known texts get the first new row for now, so that the result is allocated only once.
    result = new.select(np.where(is_known, 0, rows).tolist())
    if is_known.any():
        result.views[is_known] = known.views[rows[is_known]]
        result.cut[is_known] = known.cut[rows[is_known]]
    return Embedded(keys, result.views, result.cut)
