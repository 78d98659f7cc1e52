"""Where an action's rows are written. It is checked first, so that no one's work is lost."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from handful.core.atomic import require_writable, version_of
from handful.core.errors import HandfulError, counted, option
from handful.core.notes import is_replaceable, note_written
from handful.core.notices import note, warn
from handful.core.predictions import PredictOptions
from handful.exchange.corrections import unchecked_cells
from handful.exchange.exporting import with_notes
from handful.exchange.exports import Export
from handful.exchange.overwriting import lost_work
from handful.exchange.work import Work
from handful.storage.manifest import format_in
from handful.tables.formats.excel import require_room
from handful.tables.formats.parquet import require_parquet
from handful.tables.names import REPLACED
from handful.tables.predictions import Answered, answered_table, prediction_cells
from handful.tables.sheet import Sheet
from handful.tables.stamps import prediction_check
from handful.tables.table import Table, cell_text
from handful.tables.writing import format_of, is_given_back, warn_if_not_given_back, write_table


@dataclass(frozen=True)
class Destination:
    """A file to write. Without a `path`, a subclass says what becomes of the rows."""

    path: Path | None = None
    format: str = "jsonl"
    exact: bool = False
    overwrite: bool = False
    version: str = ""  # The version of the file that was there when the action began.
    fix: ClassVar[str] = f"Give another name, or add {option('overwrite', True)} to replace it."
    # This returns a sentence on how to go on with a file that may not be replaced.
    advice: Callable[[Work], str] = lambda work: "To keep them, add it to the project."

    @classmethod
    def of(
        cls,
        path: Path | None,
        format_name: str | None = None,
        exact: bool = False,
        overwrite: bool = False,
    ) -> Self:
        """Check that a file can be written at this path, and note which version is there now."""
        if path is None:
            return cls(None, format_name or cls.format, exact)
        if path.is_dir():
            raise HandfulError(f"{path} is a folder. Give a file's name, such as labelled.csv.")
        if path.exists() and not path.is_file():
            raise HandfulError(
                f"{path} is a device or a pipe. Leave out -o, and redirect the output."
            )
        require_writable(path)
        if (format_name := format_name or format_of(path)) == "parquet":
            require_parquet()
        return cls(path, format_name, exact, overwrite, version_of(path))

    def replaces(self, table: Table) -> bool:
        """Return whether this is the file that the table was read from."""
        return self.path is not None and is_same_file(self.path, Path(table.name))

    def require_apart(self, *inputs: Path | None) -> None:
        """Refuse to write over any of these inputs, or into one that is a saved folder."""
        if self.path is None:
            return
        for path in filter(None, inputs):
            inside = format_in(path) and self.path.resolve().is_relative_to(path.resolve())
            if inside or is_same_file(self.path, path):
                raise HandfulError(f"Writing {self.path} would damage {path}. Give another place.")

    def require_safe(self, work: Work, is_part: bool = False, taught: Collection[str] = ()) -> None:
        """Refuse to write the work's rows, or a part of them, if that would lose anyone's work.

        `taught` are the texts whose labels a saved model holds.
        """
        sheet = work.datasets[-1].view.sheet
        others = (other.path for other in work.others if not is_same_file(other.path, work.path))
        self.require_apart(work.store.path, *others)
        table = sheet.table
        if is_part:
            self.require_apart(work.path)
            table = replace(table, is_selection=True, rows=(), size=0)
        if self.may_lose(table) and not is_replaceable(self.file, work.store.standing_tokens):
            kept = [sheet, *(each.sheets()[-1] for each in (work, *work.others))]
            self.require_kept(kept, work.label_columns, self.advice(work), taught)

    def may_lose(self, table: Table) -> bool:
        """Return whether writing this table could take something from the file that is there.

        A table that is too large for a workbook is refused.
        """
        given_back = is_given_back(table, self.format)
        if self.format in ("xlsx", "xlsm") and not given_back:
            require_room(table)
            warn_if_not_given_back(table)
        keeps_cells = self.replaces(table) and (given_back or table.separator or table.typed)
        return bool(self.path and self.path.is_file() and not (self.overwrite or keeps_cells))

    def require_kept(
        self, kept: Sequence[Sheet], named: Sequence[str], advice: str, taught: Collection[str] = ()
    ) -> None:
        """Refuse to replace a file that holds labels or notes which the `kept` sheets lack."""
        if lost := lost_work(self.file, kept, named, taught):
            advice = "" if self.replaces(kept[0].table) else f" {advice}"
            raise HandfulError(f"{self.path} holds {lost}, which would be lost. {self.fix}{advice}")

    def require_unedited(self) -> None:
        """Refuse to replace any file but an output of Handful's that nobody has changed."""
        if self.path and self.path.is_file() and not (self.overwrite or is_replaceable(self.path)):
            raise HandfulError(f"{self.path} is there already, and may hold your work. {self.fix}")

    @property
    def file(self) -> Path:
        assert self.path is not None
        return self.path

    def write(self, export: Export) -> None:
        table, setup = export
        if setup:
            setup.save()
            table = replace(table, setup=setup.for_workbook())
        # A title would get in the way of other programs, so it is kept only where it would be lost.
        self.write_table(table if self.replaces(table) else table.data_only())

    def write_table(self, table: Table) -> None:
        is_copy = not self.replaces(table)
        write_table(table, self.file, self.format, self.exact, self._require_unchanged)
        note_written(self.file, is_copy)
        note(f"Wrote {counted(table.size, 'row')} to {self.path}.")

    def write_answers(
        self,
        questions: Sequence[Answered],
        answering: PredictOptions,
        stamp: Callable[[Table], Export],
    ) -> None:
        """Write the answers to some questions about one table. The last has all its columns."""
        sheet = questions[-1].sheet
        if self.replaces(sheet.table) and not self.overwrite and (old := unchecked_cells(sheet)):
            questions = _keeping_replaced(questions, old)
        self.write(stamp(answered_table(questions, answering, self.format)))

    def _require_unchanged(self) -> None:
        if version_of(self.file) != self.version:
            raise HandfulError(
                f"{self.path} was saved while the command ran, so it was left alone. Run it again."
            )


def is_same_file(one: Path, another: Path) -> bool:
    """Return whether two paths name one file, which they may even if they differ in case."""
    both = one.exists() and another.exists()
    return one.samefile(another) if both else one.resolve() == another.resolve()


def _keeping_replaced(
    questions: Sequence[Answered], unchecked: Iterable[tuple[int, object]]
) -> list[Answered]:
    """Copy to a column the predictions that may have been typed, and that this run changes."""
    predictions = [[*question.predictions] for question in questions]
    replaced = {
        at: cell_text(cell)
        for at, cell in unchecked
        if prediction_check(cell)
        not in (prediction_check(prediction_cells(each[at], 0)[0]) for each in predictions)
    }
    *others, last = (q._replace(predictions=p) for q, p in zip(questions, predictions, strict=True))
    if replaced:
        warn(
            f"The rows of {last.sheet.table.name} have no stamps, so typed predictions cannot be "
            f"told from the model's. The {len(replaced):,} that changed are kept in {REPLACED}."
        )
    table = with_notes(last.sheet.table, REPLACED, replaced)
    return [*others, last._replace(sheet=replace(last.sheet, table=table))]
