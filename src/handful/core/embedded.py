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
UNKNOWN_KEY = bytes(KEY_BYTES)  # for the rows of a pool that was saved in format 1


def text_key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=KEY_BYTES).digest()


class Tokens(NamedTuple):
    ids: Sequence[int]
    states: Floats  # a row for each id


@dataclass(frozen=True)
class Features:
    """What a scorer sees of T texts."""

    vectors: Floats  # [T, d]
    tokens: Sequence[Tokens] = ()  # for each text, if states were asked for
    grams: Any = None  # sparse counts of letter n-grams, if a scorer needs them
    views: Any = None  # [T, V, d], which `vectors` were mixed from

    def select(self, rows: Indices) -> "Features":
        tokens = [self.tokens[row] for row in rows] if self.tokens else ()
        grams = None if self.grams is None else self.grams[rows]
        views = None if self.views is None else self.views[rows]
        return Features(self.vectors[rows], tokens, grams, views)


@dataclass(frozen=True, eq=False)
class Embedded:
    """What one encoder made of T texts, each of which is known by its key."""

    keys: Sequence[bytes]
    views: Floats  # [T, V, d]; the first view is the encoder's own vector
    cut: Mask  # [T], true where the text was longer than the encoder reads
    tokens: Sequence[Tokens] = ()  # for each text, if states were asked for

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
        """A row for each of these texts, all of which must be here."""
        return self.select(self.rows[text_key(text)] for text in texts)

    def features(self, mix: Sequence[float] = ()) -> Features:
        """With a weight for each view or, without any, the encoder's own vector."""
        if not self:
            return Features(np.zeros((0, self.views.shape[2]), np.float32), views=self.views)
        if not mix:
            return Features(np.ascontiguousarray(self.views[:, 0]), self.tokens, views=self.views)
        parts = (unit(self.views[:, at]) * np.float32(w) for at, w in enumerate(mix) if w)
        return Features(unit(sum(parts, np.zeros(1, np.float32))), self.tokens, views=self.views)

    def vectors(self, mix: Sequence[float] = ()) -> Floats:
        """[T, d], of length one."""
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
        """What runs the network, and where. It can change a vector's last bits."""

    def embed(self, texts: Sequence[str], states: bool = False) -> Embedded:
        """Read one text or more. With `states`, keep each token's state too."""


# A way to get a row for each text: from the encoder, from vectors in hand, or from the cache.
Embed = Callable[[Encoder, Sequence[str]], Embedded]


def embed_uncached(encoder: Encoder, texts: Sequence[str]) -> Embedded:
    return embed_missing(NO_TEXTS, texts, encoder.embed)


def reusing(maker: Encoder, known: Embedded, embed: Embed = embed_uncached) -> Embed:
    """What `maker` has made already is handed on. Only the rest goes to `embed`."""

    def reuse(encoder: Encoder, texts: Sequence[str]) -> Embedded:
        own = known if encoder is maker else NO_TEXTS
        return embed_missing(own, texts, partial(embed, encoder))

    return reuse


def embed_missing(
    known: Embedded, texts: Sequence[str], read: Callable[[Sequence[str]], Embedded]
) -> Embedded:
    """A row for each text. Those that are not known are read, each once."""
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
    mostly = new.select((rows * ~is_known).tolist())
    if is_known.any():
        mostly.views[is_known], mostly.cut[is_known] = (
            known.views[rows[is_known]],
            known.cut[rows[is_known]],
        )
    return Embedded(keys, mostly.views, mostly.cut)
