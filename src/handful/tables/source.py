"""Where a table's bytes are. A pipe or a gzip file is first copied, to be read twice."""

import gzip
import os
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from handful.core.errors import HandfulError
from handful.core.limits import require_modest

STANDARD_INPUT = "-"
_GZIP = b"\x1f\x8b"


class Source:
    def __init__(self, path: Path) -> None:
        piped = str(path) == STANDARD_INPUT
        self.name = "standard input" if piped else str(path)
        self.extension = Path(path.name.lower().removesuffix(".gz")).suffix.lstrip(".")
        self._path = path
        self._stamp: tuple[int, int] | None = None
        with readable(self.name):
            if piped:
                self._copy(sys.stdin.buffer)
            elif not path.is_file():
                with path.open("rb") as stream:
                    self._copy(stream)
            if self.start(2) == _GZIP:
                with gzip.open(self._path) as expanding:
                    self._copy(expanding, packed=self.size)
            self._stamp = self._current_stamp()

    @property
    def size(self) -> int:
        return self._path.stat().st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with readable(self.name), self._path.open("rb") as stream:
            # Answers are matched to rows by their order, so every pass must see the same rows.
            if self._stamp not in (None, self._current_stamp()):
                raise HandfulError(
                    f"{self.name} changed while it was in use. Run the command again."
                )
            yield stream

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def _current_stamp(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def _copy(self, stream: IO[bytes] | gzip.GzipFile, packed: int | None = None) -> None:
        descriptor, name = tempfile.mkstemp(prefix="handful-")
        self._path = Path(name)
        weakref.finalize(self, self._path.unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy:
            while block := stream.read(1 << 20):
                copy.write(block)
                if packed is not None:
                    require_modest(self.name, packed, copy.tell())


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise HandfulError(f"{name} does not exist. Check its name and its folder.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise HandfulError(
            f"Cannot read {name} ({getattr(error, 'strerror', None) or error}). Check that it is "
            "whole, and that you may read it."
        ) from error
