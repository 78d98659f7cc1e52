"""A project's file: SQLite tables that only grow. Any number of processes may share it.

The file is opened by its name for each change, so a file that was swapped or deleted is noticed.
"""

import datetime
import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from decimal import Decimal
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, get_origin, get_type_hints

from handful.core.answers import AnswerKind
from handful.core.atomic import is_writable, locked, replacing_file
from handful.core.errors import HandfulError
from handful.core.privacy import note_read
from handful.storage.project_records import TABLES, Draw, Record, Shown, Step, StoredRow
from handful.storage.salvage import drop_foreign_journal, explain_damage
from handful.tables.table import cell_text

FORMAT_VERSION, ENDING = 3, ".handful"
_APPLICATION = int.from_bytes(b"Hndf")
_WAIT_SECONDS = 30
# Closing a file drops every lock that the process has on it, so threads take turns.
_TURN = threading.RLock()
# What the disk or the system refuses. Any other error of SQLite's comes from the file's contents.
_REFUSALS = tuple(
    f"SQLITE_{name}" for name in ("FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOLFS")
)
_TYPE = "handful type"  # A cell that JSON has no type for is saved as an object with this key.
_CELL_TYPES: dict[str, Callable[[str], Any]] = {
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "Decimal": Decimal,
}


class NotSaved(HandfulError):
    """An error of the project's file and not of the change, which can be tried again."""


def is_project(path: Path) -> bool:
    return path.suffix.lower() == ENDING


class Transaction:
    """Reading and writing of a project's records, within one SQLite transaction."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self._path, self.is_reset = database, path, False
        query = "SELECT * FROM pragma_application_id, pragma_user_version"
        application, self.version = database.execute(query).fetchone()
        if application != _APPLICATION:
            raise HandfulError(f"{path} is not a Handful project. Move it away, or name another.")
        if self.version > FORMAT_VERSION:
            raise HandfulError(
                f"{path} has format version {self.version}, and this Handful reads up to "
                f"{FORMAT_VERSION}. Upgrade Handful."
            )

    def read_after(self, last: Step | None) -> list[Record]:
        """Read the records of the steps after the `last`, in their order."""
        if last:
            query = "SELECT token FROM steps WHERE step >= ? ORDER BY step"
            tokens = self.select(query, last.step) if self.version == FORMAT_VERSION else []
            if not tokens or tokens[0] != (last.token,):
                raise NotSaved(
                    f"{self._path} was replaced by a file that lacks the latest work, so nothing "
                    "more is saved in it. Put the former file back, or download your sheet."
                )
            if len(tokens) == 1:
                return []
        step, kinds = last.step if last else 0, (kind for kind in TABLES if kind is not Shown)
        records = [record for kind in kinds for record in self._read(kind, "step", step)]
        return sorted(records, key=lambda record: record.step)

    def read_without_cells(self) -> list[Record]:
        """Read only what it takes to count rows and labels, which is far quicker."""
        kinds = (kind for kind in TABLES if kind not in (StoredRow, Shown, Draw))
        records = [record for kind in kinds for record in self._read(kind, "step", 0)]
        rows = self.select("SELECT step, key, batch FROM rows")
        records += (StoredRow(step, key, batch, ()) for step, key, batch in rows)
        return sorted(records, key=lambda record: record.step)

    def read_shown(self, known: int) -> list[Record]:
        """Read the `Shown` records, except for the first `known` of them."""
        return self._read(Shown, "rowid", known)

    def _read(self, kind: Any, column: str, after: int) -> list[Record]:
        rows = self.select(f"SELECT * FROM {TABLES[kind]} WHERE {column} > ? ORDER BY rowid", after)
        return _decode(kind, rows) if rows else []

    def select(self, query: str, *values: Any) -> list[Any]:
        return self._database.execute(query, values).fetchall()

    def write(self, records: Iterable[Record]) -> None:
        for kind, group in groupby(records, type):
            writers = [write for write, _ in _codecs(kind)]
            self._database.executemany(
                f"INSERT INTO {TABLES[kind]} VALUES ({', '.join('?' * len(writers))})",
                (
                    [write(value) for write, value in zip(writers, record, strict=True)]
                    for record in group
                ),
            )

    def reset_tables(self) -> None:
        """Replace all tables by empty ones in the current format, and overwrite what they held."""
        self.select("PRAGMA secure_delete = ON")
        for (table,) in self.select("SELECT name FROM sqlite_master WHERE type = 'table'"):
            self.select(f"DROP TABLE {_quote_names([table])}")
        for kind, table in TABLES.items():
            self.select(f"CREATE TABLE {table} ({_quote_names(kind._fields)})")
        self.select("CREATE UNIQUE INDEX steps_in_order ON steps (step)")
        self.select(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.version, self.is_reset = FORMAT_VERSION, True


@contextmanager
def transaction(path: Path, writes: bool = False, creates: bool = False) -> Iterator[Transaction]:
    """Open a project's file for one transaction, which is committed if the block succeeds.

    With `creates`, a missing file is made.
    """
    with _TURN, ExitStack() as stack:
        if creates:
            stack.enter_context(locked(path))
        file = path
        if is_new := creates and not path.exists():
            file = stack.enter_context(replacing_file(path))
        elif not path.is_file():
            raise NotSaved(f"{path} does not exist. If it was moved or deleted, put it back.")
        elif not path.stat().st_size:
            raise NotSaved(
                f"{path} is damaged: it is empty. Restore it from a backup, or delete it to start "
                "afresh."
            )
        note_read(path)
        drop_foreign_journal(path)
        stack.enter_context(_explain_errors(path))
        address = f"{file.resolve().as_uri()}?mode=rw"
        if _is_unc(file):
            address = address.replace("file://", "file:////", 1)
        database = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        stack.enter_context(closing(database))
        database.execute("PRAGMA synchronous = EXTRA")
        # This keeps the file whole without its journal, and open to readers, until the commit.
        database.execute("PRAGMA cache_spill = OFF")
        database.execute("BEGIN IMMEDIATE" if writes and is_writable(file) else "BEGIN")
        if is_new:
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
        opened = Transaction(database, path)
        if is_new:
            opened.reset_tables()
        yield opened
        database.execute("COMMIT")
        if opened.is_reset and not is_new:
            with suppress(sqlite3.Error):  # This only frees unused space, so it may fail.
                database.execute("VACUUM")


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
        name = getattr(error, "sqlite_errorname", "")  # Python's own errors have no such name.
        if name.startswith("SQLITE_BUSY"):
            raise NotSaved(
                f"{path} is held by another program. Wait for it, or stop it."
            ) from error
        if name.startswith(_REFUSALS):
            raise NotSaved(
                f"{path} cannot be written ({error}), and is unchanged. Check that the disk has "
                "room, and that you may write there."
            ) from error
        raise NotSaved(explain_damage(path, _check_row)) from error


def _decode(kind: Any, rows: Sequence[Any]) -> list[Record]:
    """Make records of rows. Any last fields that an older file lacks get their defaults."""
    try:
        columns = zip(_codecs(kind), zip(*rows, strict=True), strict=False)
        return [*map(kind, *(map(read, column) for (_, read), column in columns))]
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise sqlite3.DataError(f"a record cannot be read: {error}") from error


def _check_row(version: int, table: str, row: Any) -> None:
    """Raise `sqlite3.DataError` if a row cannot be decoded. Rows of format 1 are not checked."""
    for kind, name in TABLES.items():
        if version > 1 and name == table:
            _decode(kind, [row])


def _is_unc(file: Path) -> bool:
    """Return whether a file is on a Windows share, whose URI SQLite takes only without a host."""
    return file.resolve().drive.startswith("\\\\")


def _quote_names(names: Sequence[str]) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)


@cache
def _codecs(kind: type) -> list[tuple[Callable[[Any], Any], Callable[[Any], Any]]]:
    """Return a writer and a reader for each field: numbers and text as they are, else JSON."""
    as_json = (
        json.JSONEncoder(default=_encode_cell).encode,
        json.JSONDecoder(object_hook=_decode_cell).decode,
    )
    plain: dict[Any, Any] = {int: (int, int), bool: (int, bool), str: (_as_utf8, str)}
    plain[AnswerKind] = int, AnswerKind
    annotations = (str if get_origin(h) is Literal else h for h in get_type_hints(kind).values())
    return [plain.get(hint, as_json) for hint in annotations]


def _as_utf8(text: str) -> str:
    return text.encode(errors="replace").decode()


def _encode_cell(cell: Any) -> Any:
    name = type(cell).__name__
    return {_TYPE: name, "value": str(cell)} if name in _CELL_TYPES else cell_text(cell)


def _decode_cell(value: dict[str, Any]) -> Any:
    read = _CELL_TYPES.get(str(value.get(_TYPE)))
    return read(value["value"]) if read else value
