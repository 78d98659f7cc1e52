"""The workbench's store: one SQLite file of named values, and the steps that can be undone.

docs/model-format.md describes it.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from handful.core.atomic import is_writable, make_folder
from handful.core.embedded import text_key
from handful.core.errors import HandfulError

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"Hndf")
_SCHEMA = f"""
BEGIN;
CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE steps (number INTEGER PRIMARY KEY, title TEXT NOT NULL, earlier TEXT NOT NULL);
CREATE TABLE requests (id TEXT PRIMARY KEY) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

Entries = Mapping[str, Any]  # JSON values, where None takes a key away


class NotSaved(HandfulError):
    """The change is sound, and can be tried again."""


def store_path(sheet: Path) -> Path:
    """Beside the sheet, so that the two can be moved together, unless that folder is read-only."""
    sheet = sheet.resolve()
    beside = sheet.with_name(f"{sheet.name}.handful")
    apart = user_data_path("handful") / "labels" / f"{text_key(str(sheet)).hex()}.handful"
    if beside.exists() or (is_writable(sheet.parent) and not apart.exists()):
        return beside
    make_folder(apart.parent)
    return apart


class LabelStore:
    """A change is on the disk before its method returns. One process has the store at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._database = database = sqlite3.connect(path, 0.2, check_same_thread=False)
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            database.execute("PRAGMA synchronous = FULL")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.executescript(_SCHEMA)
            self._require_ours()
            rows = database.execute("SELECT key, value FROM entries ORDER BY rowid")
            self.entries: dict[str, Any] = {key: json.loads(value) for key, value in rows}
        except (sqlite3.Error, json.JSONDecodeError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise HandfulError(
                    f"{path} is open in another workbench. Use that one, or stop it first."
                ) from error
            raise HandfulError(
                f"The labels in {path} cannot be opened ({error}). Check that the disk has room "
                "and that you may write there. If the file is damaged, move it away to start "
                "afresh."
            ) from error

    def close(self) -> None:
        self._database.close()

    @property
    def last_step(self) -> str | None:
        row = self._database.execute("SELECT title FROM steps ORDER BY number DESC").fetchone()
        return row and json.loads(row[0])  # type: ignore[no-any-return]

    def has_done(self, request: str) -> bool:
        """A page that lost its connection sends a change again."""
        return bool(
            self._database.execute("SELECT 1 FROM requests WHERE id = ?", [request]).fetchone()
        )

    def change(self, entries: Entries, title: str | None, request: str = "") -> None:
        """Without a `title`, it cannot be undone."""
        with self._writing(entries, request):
            if title is not None:
                earlier = json.dumps({key: self.entries.get(key) for key in entries})
                self._database.execute(
                    "INSERT INTO steps VALUES (NULL, ?, ?)", [json.dumps(title), earlier]
                )

    def undo(self, request: str = "") -> Entries:
        """It gives the entries that were put back."""
        row = self._database.execute(
            "SELECT number, earlier FROM steps ORDER BY number DESC"
        ).fetchone()
        if row is None:
            raise HandfulError("There is nothing to undo.")
        earlier: Entries = json.loads(row[1])
        with self._writing(earlier, request):
            self._database.execute("DELETE FROM steps WHERE number = ?", [row[0]])
        return earlier

    @contextmanager
    def _writing(self, entries: Entries, request: str) -> Iterator[None]:
        kept = {key: json.dumps(value) for key, value in entries.items() if value is not None}
        gone = [[key] for key in entries if key not in kept]
        try:
            with self._database as database:
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", kept.items())
                database.executemany("DELETE FROM entries WHERE key = ?", gone)
                database.executemany("INSERT INTO requests VALUES (?)", [[request]] * bool(request))
                yield
        except sqlite3.Error as error:
            raise NotSaved(
                f"Your last change could not be saved in {self.path} ({error}). Check that the "
                "disk has room."
            ) from error
        self.entries |= {key: json.loads(value) for key, value in kept.items()}
        for (key,) in gone:
            self.entries.pop(key, None)

    def _require_ours(self) -> None:
        query = "SELECT * FROM pragma_application_id, pragma_user_version"
        application, version = self._database.execute(query).fetchone()
        if application != _APPLICATION:
            raise HandfulError(f"{self.path} is not a store of labels. Move it away.")
        if version > FORMAT_VERSION:
            raise HandfulError(
                f"{self.path} has format version {version}, and this Handful reads up to "
                f"{FORMAT_VERSION}. Upgrade Handful."
            )
