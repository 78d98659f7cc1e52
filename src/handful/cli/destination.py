"""Where a command's rows go. It is checked before the work, so that no work is lost."""

import io
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from handful.cli.console import plain, say
from handful.core.atomic import require_writable
from handful.core.errors import HandfulError, counted, listed
from handful.project.work import Work
from handful.storage.manifest import format_in
from handful.tables.corrections import require_no_corrections
from handful.tables.formats.excel import require_room
from handful.tables.formats.parquet import require_parquet
from handful.tables.overwriting import is_as_written, lost_work, note_written
from handful.tables.sheet import Sheet
from handful.tables.source import STANDARD_INPUT, stamp_of
from handful.tables.table import Row, Table, cell_text
from handful.tables.writing import (
    FORMATS,
    TEXT_WRITERS,
    format_of,
    is_given_back,
    warn_if_not_given_back,
    write_table,
)


@dataclass(frozen=True)
class Destination:
    path: Path | None
    format: str
    exact: bool = False
    overwrite: bool = False
    stamp: str = ""  # of what was there when the command began

    @classmethod
    def of(cls, path: Path | None, format_name: str | None, exact: bool, overwrite: bool) -> Self:
        path = None if str(path) == STANDARD_INPUT else path
        choices = FORMATS if path else (*TEXT_WRITERS, "table")
        if format_name is not None and format_name not in choices:
            where = "" if path else " Other formats need a file, named with -o."
            raise HandfulError(
                f'--format is "{format_name}". Choose one of: {listed(choices)}.{where}'
            )
        if path is None:
            return cls(None, format_name or ("table" if sys.stdout.isatty() else "csv"), exact)
        if path.is_dir():
            raise HandfulError(f"{path} is a folder. Give -o a file's name, such as labelled.csv.")
        if path.exists() and not path.is_file():
            raise HandfulError(
                f"{path} is a device or a pipe. Leave out -o, and redirect the output."
            )
        require_writable(path)
        if (format_name := format_name or format_of(path)) == "parquet":
            require_parquet()
        return cls(path, format_name, exact, overwrite, stamp_of(path))

    def replaces(self, table: Table) -> bool:
        return self.path is not None and is_same_file(self.path, Path(table.name))

    def require_apart(self, *inputs: Path | None) -> None:
        """Our rows must not take the place of a file whose own rows are not among them."""
        for path in filter(None, inputs if self.path else ()):
            assert self.path is not None
            inside = format_in(path) and self.path.resolve().is_relative_to(path.resolve())
            if inside or is_same_file(self.path, path):
                raise HandfulError(
                    f"Writing {self.path} would damage {path}. Give -o another place."
                )

    def check(
        self,
        sheets: Sequence[Sheet],
        named: Sequence[str],
        advice: str,
        taught: Collection[str] = (),
    ) -> None:
        """Refuse to write the first of `sheets` if that would lose anyone's work.

        `advice` is the command that loses nothing.
        """
        table = sheets[0].table
        given_back = is_given_back(table, self.format)
        if self.format in ("xlsx", "xlsm") and not given_back:
            require_room(table)
            warn_if_not_given_back(table)
        if not self.overwrite:
            require_no_corrections(sheets[0], named)
        if self.path is None or self.overwrite:
            return
        if self.replaces(table) and (given_back or table.separator or table.typed):
            return
        if lost := lost_work(self.path, sheets, named, taught):
            raise HandfulError(
                f"{self.path} holds {lost}, which would be lost. Give -o another name, or add "
                "--overwrite to replace it." + ("" if self.replaces(table) else f" {advice}")
            )

    def require_unedited(self) -> None:
        """Refuse to replace any file but an untouched output of ours."""
        if self.path and self.path.is_file() and not (self.overwrite or is_as_written(self.path)):
            raise HandfulError(
                f"{self.path} is there already, and may hold your work. Give -o another name, or "
                "add --overwrite to replace it."
            )

    def write(self, table: Table) -> None:
        # A title would get in the way of other programs, so it is kept only where it would be lost.
        table = table if self.replaces(table) else replace(table, title=(), footer=())
        if self.path is not None:
            is_copy = not self.replaces(table)
            write_table(table, self.path, self.format, self.exact, self._require_unchanged)
            note_written(self.path, is_copy)
            say(f"Wrote {counted(table.size, 'row')} to {self.path}.")
            return
        if sys.stdout.isatty():
            rows = (Row(row.number, [*map(_harmless, row.cells)]) for row in table.rows)
            table = replace(
                table, columns=[*map(_harmless, table.columns)], rows=rows, subheadings=()
            )
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        TEXT_WRITERS["csv" if self.format == "table" else self.format](
            table, sys.stdout, self.exact
        )
        sys.stdout.flush()

    def write_to_fill_in(self, table: Table, work: Work) -> None:
        """Write some of a project's rows, for a person to label."""
        sheets = work.sheets()[::-1]
        self.require_apart(work.path)
        self.check(
            [replace(sheets[0], table=table), *sheets],
            work.label_columns,
            "To keep them, add it to the project.",
        )
        self.write(table)

    def _require_unchanged(self) -> None:
        if self.path and stamp_of(self.path) != self.stamp:
            raise HandfulError(
                f"{self.path} was saved while the command ran, so it was left alone. Run it again."
            )


def is_same_file(one: Path, another: Path) -> bool:
    """Names that differ in case may be one file."""
    both = one.exists() and another.exists()
    return one.samefile(another) if both else one.resolve() == another.resolve()


def _harmless(cell: Any) -> Any:
    shown = plain(cell_text(cell)).plain
    return cell if shown == cell_text(cell) else shown
