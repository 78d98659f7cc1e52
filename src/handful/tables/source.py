"""The bytes of an input file, which may be packed or come from a pipe."""

import io
import os
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from handful.core.atomic import version_of
from handful.core.errors import HandfulError
from handful.core.limits import WHOLE_FILE_BYTES, check_unpacked_size
from handful.core.privacy import note_read
from handful.tables.archives import DAMAGE, open_packed

STANDARD_INPUT = "-"
_MOST_LAYERS = 3  # a gzipped table in a gzipped tar archive has three
_HEAD_BYTES = 8_000_000


class Source:
    """A file's unpacked bytes, which can be read many times.

    `head` holds the first of them. A small file fits in it, and so is read from the disk only once.
    """

    def __init__(self, path: Path) -> None:
        is_piped = str(path) == STANDARD_INPUT
        self.name = "standard input" if is_piped else str(path)
        self._path = path
        with explain_read_errors(self.name):
            if is_piped:
                self._copy(sys.stdin.buffer)
            elif not path.is_file():
                with path.open("rb") as stream:
                    self._copy(stream)
            else:
                note_read(path)
            self._read_head()
            self.extension = Path(self._unpack(path.name).lower()).suffix.lstrip(".")

    @property
    def is_small(self) -> bool:
        return len(self.head) < _HEAD_BYTES

    def require_room_in_memory(self) -> None:
        """Refuse a file that is too large for a format which is read whole."""
        check_unpacked_size(self.name, self.size, self.size, WHOLE_FILE_BYTES)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.is_small:
            yield io.BytesIO(self.head)
            return
        with explain_read_errors(self.name), self._path.open("rb") as stream:
            # Answers are matched to rows by their order, so every pass must see the same rows.
            if self._version != version_of(self._path):
                raise HandfulError(
                    f"{self.name} changed while it was in use. Run the command again."
                )
            yield stream

    def _read_head(self) -> None:
        self._version, self.size = version_of(self._path), self._path.stat().st_size
        with self._path.open("rb") as stream:
            self.head = stream.read(_HEAD_BYTES)

    def _unpack(self, inner_name: str) -> str:
        """Replace a packed file by the one inside it, and return that one's name."""
        packed_size = self.size
        for _ in range(_MOST_LAYERS + 1):
            with open_packed(self._path, self.head, inner_name, self.name) as packed:
                if packed is None:
                    return inner_name
                check_unpacked_size(self.name, packed_size, packed.size)
                self._copy(packed.stream, packed_size)
            inner_name = packed.name
            self._read_head()
        raise HandfulError(f"{self.name} is packed over {_MOST_LAYERS} times. Unpack it first.")

    def _copy(self, stream: IO[bytes], packed_size: int | None = None) -> None:
        """Copy a stream to a temporary file, since a pipe or a packed file cannot be read twice.

        `packed_size` is the size of the packed file, which limits how far it may expand.
        """
        descriptor, name = tempfile.mkstemp(prefix="handful-")
        self._path = Path(name)
        weakref.finalize(self, self._path.unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy:
            while block := stream.read(1 << 20):
                copy.write(block)
                if packed_size is not None:
                    check_unpacked_size(self.name, packed_size, copy.tell())


@contextmanager
def explain_read_errors(name: str) -> Iterator[None]:
    """Turn an error of the system or of a damaged archive into a message for the user."""
    try:
        yield
    except FileNotFoundError as error:
        raise HandfulError(f"{name} does not exist. Check its name and its folder.") from error
    except (OSError, NotImplementedError, UnicodeError, *DAMAGE) as error:
        raise HandfulError(
            f"Cannot read {name} ({getattr(error, 'strerror', None) or error}). Check that it is "
            "whole, and that you may read it."
        ) from error
