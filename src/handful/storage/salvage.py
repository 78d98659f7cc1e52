"""Keeping a project from damage, and saving what can still be read of a damaged one."""

import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError

# A table is taken to have ended after this many rows in a run cannot be read.
_LONGEST_GAP = 20_000

# A function of the format's version, a table and a row, which raises `sqlite3.Error` for damage.
RowCheck = Callable[[int, str, Any], None]


def explain_damage(path: Path, check: RowCheck) -> str:
    """Copy what can be read of a damaged project to a new file, and return what to tell the user.

    The damaged file is left as it is.
    """
    copy = _place_for_copy(path)
    try:
        if not copy.exists():
            with replacing_file(copy) as draft:
                shutil.copymode(path, draft)
                _copy_readable(path, draft, check)
    except (sqlite3.Error, HandfulError, UnicodeError):
        return (
            f"{path} is damaged, or is not a Handful project. Restore it from a backup, or move it "
            "away to start afresh."
        )
    return (
        f"{path} is damaged. Restore it from a backup, or put {copy.name} in its place, which "
        "holds what could be read. Then add your sheets again."
    )


def _place_for_copy(path: Path) -> Path:
    """Return the path of the recovered copy: a free one, or that of a copy which is up to date.

    A copy from before the file's last change lacks the later work, so it is passed over.
    """
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    places = (path.with_stem(f"{path.stem}-recovered{ending}") for ending in endings)
    changed = path.stat().st_mtime_ns
    return next(p for p in places if not p.exists() or p.stat().st_mtime_ns >= changed)


def _copy_readable(path: Path, copy: Path, check: RowCheck) -> None:
    with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(copy)) as new, new:
        # Without this, SQLite refuses the whole of a file that was cut short.
        old.execute("PRAGMA writable_schema = ON")
        for name in ("application_id", "user_version"):
            new.execute(f"PRAGMA {name} = {old.execute(f'PRAGMA {name}').fetchone()[0]:d}")
        (version,) = old.execute("PRAGMA user_version").fetchone()
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name GLOB '[a-z]*'"
        for table, definition in old.execute(query).fetchall():
            new.execute(definition)
            for row in _readable_rows(old, table):
                try:
                    check(version, table, row)
                except sqlite3.Error:
                    continue
                new.execute(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(row))})', row)


def _readable_rows(database: sqlite3.Connection, table: str) -> Iterator[Any]:
    """Yield a table's rows one by one, passing over those that cannot be read or hold a NUL."""
    last = 0
    for number in count(1):
        if number > last + _LONGEST_GAP:
            return
        with suppress(sqlite3.Error):
            query = f'SELECT * FROM "{table}" WHERE rowid = ?'
            for row in database.execute(query, [number]).fetchall():
                last = number
                if not any(isinstance(value, str) and "\0" in value for value in row):
                    yield row


def drop_foreign_journal(path: Path) -> None:
    """Delete a journal that a kill left for a file that has since been replaced or deleted.

    SQLite would roll it back into the new file, and damage that. A journal holds the earlier first
    page of its own file, whose change counter has since risen by one at most.
    """
    journal = Path(f"{path.resolve()}-journal")
    with suppress(OSError, struct.error):
        content = journal.read_bytes()
        sector_size, page_size = struct.unpack_from(">II", content, 20)
        starts = range(
            sector_size, len(content), page_size + 8
        )  # Each page has a number and a checksum.
        first_page = next((at + 4 for at in starts if content[at : at + 4] == b"\0\0\0\1"), None)
        if path.exists():
            if first_page is None:
                return
            with path.open("rb") as file:
                (counter,) = struct.unpack_from(">I", file.read(28), 24)
            if 0 <= counter - struct.unpack_from(">I", content, first_page + 24)[0] <= 1:
                return
        if journal.read_bytes() == content:  # If it has changed, another process is writing it.
            journal.unlink()
