"""What an encoder has already made of some texts."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from handful.core.model import Floats

MEMORY = "memory.safetensors"
Entry = tuple[Floats, bool]  # a text's views [V, d], and whether it was cut
_DIGEST_BYTES = 16


class Memory:
    """One that `grows` keeps every text that it is shown, so it is for a job with an end."""

    def __init__(self, entries: Iterable[tuple[bytes, Entry]] = (), grows: bool = False) -> None:
        self._entries, self.grows = dict(entries), grows

    def __len__(self) -> int:
        return len(self._entries)

    def recall(self, text: str) -> Entry | None:
        return self._entries.get(_digest(text)) if self._entries else None

    def note(self, texts: Sequence[str], views: Floats, cut: NDArray[np.bool_]) -> None:
        if self.grows:
            self._entries.update(
                zip(map(_digest, texts), zip(views, cut, strict=True), strict=True)
            )

    def growing(self) -> "Memory":
        return self if self.grows else Memory(self._entries.items(), grows=True)

    def of(self, texts: Iterable[str]) -> "Memory":
        keys = (key for key in map(_digest, texts) if key in self._entries)
        return Memory((key, self._entries[key]) for key in keys)

    def save(self, file: Path) -> None:
        views, cut = zip(*self._entries.values(), strict=True)
        digests = np.frombuffer(b"".join(self._entries), np.uint8).reshape(-1, _DIGEST_BYTES)
        save_file({"digests": digests, "views": np.stack(views), "cut": np.array(cut)}, file)

    @classmethod
    def load(cls, file: Path) -> Self:
        arrays = load_file(file)
        entries = zip(arrays["views"], arrays["cut"], strict=True)
        return cls(zip(map(bytes, arrays["digests"]), entries, strict=True))


def _digest(text: str) -> bytes:
    encoded = text.encode(errors="surrogatepass")
    return hashlib.blake2b(encoded, digest_size=_DIGEST_BYTES).digest()
