"""The vector cache: what encoders made of texts in earlier runs, in one SQLite file.

A row's key is a hash of the text and of all that decides its vector. No text is stored. The cache
is only ever a shortcut: whatever goes wrong with it, the encoder gives the same answer.
"""

import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from platformdirs import user_cache_path

from handful.core.embedded import (
    KEY_BYTES,
    NO_TEXTS,
    Embed,
    Embedded,
    Encoder,
    embed_missing,
    embed_uncached,
    text_key,
)
from handful.core.errors import HandfulError
from handful.core.notices import note
from handful.core.progress import silent, track
from handful.encoders.bridged import BridgedEncoder

# Raise this with any change to the code that changes a vector.
_VECTORS_VERSION = 2
_DEFAULT_MEGABYTES = 2000
_LOCK_SECONDS = 3
# Vectors are stored after each chunk of this many texts, so that a stopped run keeps its work.
_CHUNK = 5000
# Marking a row as used writes it again, so that is done no more often than this.
_USE_SECONDS = 3600
_SCHEMA = """
PRAGMA page_size = 32768;
CREATE TABLE IF NOT EXISTS vectors
    (key BLOB PRIMARY KEY, used INTEGER, checksum INTEGER, cut INTEGER, width INTEGER, views BLOB);
CREATE INDEX IF NOT EXISTS vectors_by_use ON vectors (used);
"""


def cache_folder() -> Path:
    return Path(os.environ.get("HANDFUL_CACHE") or user_cache_path("handful")).expanduser()


class VectorCache:
    """An `Embed` that reads only the texts which it has not seen."""

    def __init__(self, folder: Path | None = None) -> None:
        self.file = (folder or cache_folder()).expanduser() / "vectors.sqlite"
        megabytes = os.environ.get("HANDFUL_CACHE_MB") or str(_DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise HandfulError(f'HANDFUL_CACHE_MB is "{megabytes}". Give a number, such as 500.')
        self.most_bytes = int(megabytes) * 10**6
        self._failed = False
        self._fingerprints: WeakKeyDictionary[Encoder, bytes] = WeakKeyDictionary()

    def __call__(self, encoder: Encoder, texts: Sequence[str]) -> Embedded:
        if isinstance(encoder, BridgedEncoder):
            return encoder.embed_by(self, texts)
        if encoder.checkpoint.kind != "transformer":  # The other kinds are quicker than the disk.
            return embed_uncached(encoder, texts)
        if encoder not in self._fingerprints:
            self._fingerprints[encoder] = _fingerprint(encoder)
        known = self._fetch(self._fingerprints[encoder], {*map(text_key, texts)})
        return embed_missing(known, texts, partial(self._encode_and_store, encoder))

    def count(self) -> int:
        if self.file.exists():
            with self._guarded(), self._database() as database:
                return int(database.execute("SELECT count(*) FROM vectors").fetchone()[0])
        return 0

    def clear(self) -> None:
        for file in (self.file, self.file.with_name(f"{self.file.name}-journal")):
            file.unlink(missing_ok=True)

    def _encode_and_store(self, encoder: Encoder, texts: Sequence[str]) -> Embedded:
        parts = []
        with (track if len(texts) > _CHUNK else silent)("Reading all texts", len(texts)) as advance:
            for start in range(0, len(texts), _CHUNK):
                parts.append(encoder.embed(texts[start : start + _CHUNK]))
                self._store(self._fingerprints[encoder], parts[-1])
                advance(len(parts[-1]))
        return Embedded.joined(parts)

    def _fetch(self, fingerprint: bytes, keys: set[bytes]) -> Embedded:
        """Return the cached vectors among those with these keys, and mark them as used."""
        if self._failed:
            return NO_TEXTS
        query = "SELECT used, checksum, cut, width, views FROM vectors WHERE key = ?"
        hits, cuts, views, stale, used_at = [], [], [], [], int(time.time())
        with self._guarded(), self._database() as database:
            database.execute("BEGIN")
            for key in keys:
                row_key = fingerprint + key
                if row := database.execute(query, [row_key]).fetchone():
                    used, checksum, cut, width, content = row
                    if checksum != _checksum(row_key, cut, width, content):
                        raise sqlite3.DatabaseError("a vector is damaged")
                    views.append(np.frombuffer(content, "<f4").reshape(-1, width))
                    hits.append(key)
                    cuts.append(cut)
                    if used < used_at - _USE_SECONDS:
                        stale.append((used_at, row_key))
            # SQLite would not wait for the lock if this transaction went on to write.
            database.commit()
            database.executemany("UPDATE vectors SET used = ? WHERE key = ?", stale)
        return Embedded(hits, np.array(views), np.array(cuts, bool)) if hits else NO_TEXTS

    def _store(self, fingerprint: bytes, embedded: Embedded) -> None:
        if self._failed:
            return
        rows, used_at, width = [], int(time.time()), embedded.views.shape[2]
        for key, views, cut in zip(embedded.keys, embedded.views, embedded.cut, strict=True):
            row_key, content = fingerprint + key, views.astype("<f4").tobytes()
            checksum = _checksum(row_key, int(cut), width, content)
            rows.append((row_key, used_at, checksum, int(cut), width, content))
        # This allows for each row's share of unused space and of the index.
        row_bytes = int(1.25 * embedded.views[0].nbytes) + 200
        rows = rows[: self.most_bytes // row_bytes]
        with self._guarded(), self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            _evict(database, self.most_bytes - len(rows) * row_bytes)
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?, ?, ?)", rows)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.file.exists():
            self.file.touch(mode=0o600)
        with closing(sqlite3.connect(self.file, _LOCK_SECONDS)) as database, database:
            database.executescript(_SCHEMA)
            yield database

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Turn any failure of the cache into one note, after which the cache is not used."""
        try:
            yield
        except (sqlite3.Error, OSError, TypeError) as error:  # Damage can change a cell's type.
            self._failed = True
            note(
                f"Going on without the vector cache {self.file} ({error}). If that lasts, delete "
                "the file, or set HANDFUL_CACHE to another folder."
            )


def embedding(cache: bool | str | PathLike[str]) -> Embed:
    """Return the `Embed` for a `cache` option: none, the user's own cache, or one in a folder."""
    return VectorCache(None if cache is True else Path(cache)) if cache else embed_uncached


def _evict(database: sqlite3.Connection, room: int) -> None:
    """Drop the rows that were used longest ago, until the rest fit."""
    size = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    oldest = "SELECT rowid FROM vectors ORDER BY used LIMIT 50"
    while database.execute(size).fetchone()[0] > room:
        if not database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})").rowcount:
            return


def _checksum(key: bytes, cut: int, width: int, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(b"%b %d %d" % (key, cut, width)))


def _fingerprint(encoder: Encoder) -> bytes:
    """Hash all that decides an encoder's vectors.

    That includes the weights, since a local folder has no revision, and a tuned encoder keeps the
    revision that it started from.
    """
    checkpoint = encoder.checkpoint
    facts = [_VECTORS_VERSION, encoder.backend, vars(checkpoint.config), checkpoint.architecture]
    digest = hashlib.sha256((json.dumps(facts, sort_keys=True) + checkpoint.tokenizer).encode())
    for name, weights in sorted(checkpoint.weights.items()):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(weights).data)
    return digest.digest()[:KEY_BYTES]
