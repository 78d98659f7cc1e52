"""Access to a file that is either on this computer or on the web."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import IO
from urllib.request import Request, urlopen

from handful.core.errors import HandfulError

# Wikimedia turns away clients that do not say what they are.
_HEADERS = {"User-Agent": "Handful (few-shot text classification benchmarks)"}


@contextmanager
def open_source(source: str) -> Iterator[IO[bytes]]:
    """Open a path or an http(s) address as a seekable stream. An address is downloaded first."""
    try:
        stream = _open(source)
    except (OSError, HTTPException) as error:
        raise HandfulError(
            f"Cannot fetch {source} ({error}). Check your connection, or get a copy by other means "
            "and give its path."
        ) from error
    with stream:
        yield stream


def _open(source: str) -> IO[bytes]:
    if not source.startswith(("http://", "https://")):
        return Path(source).open("rb")
    with urlopen(Request(source, headers=_HEADERS), timeout=60) as reply:
        copy = tempfile.TemporaryFile()  # noqa: SIM115  (the caller closes it)
        shutil.copyfileobj(reply, copy)
    copy.seek(0)
    return copy
