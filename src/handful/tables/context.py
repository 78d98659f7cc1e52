"""Reading the context columns of a table."""

from collections.abc import Iterable, Iterator, Sequence

from handful.core.context import Context
from handful.core.errors import HandfulError, listed, option
from handful.core.notices import warn
from handful.tables.columns import matches
from handful.tables.own_columns import our_places
from handful.tables.sheet import Sheet
from handful.tables.table import ERROR_VALUES, Row, Table, cell_text


def contexts_in(
    table: Table, columns: Sequence[str], rows: Iterable[Row] = ()
) -> Iterator[Context]:
    """Yield the context of each row, or of these `rows`. A column that is absent is blank."""
    if not columns:
        return
    places = [next(map(table.columns.index, matches(table, name)), None) for name in columns]
    for row in rows or table.rows:
        cells = ("" if at is None else cell_text(row.cells[at]).strip() for at in places)
        yield tuple("" if cell in ERROR_VALUES else cell for cell in cells)


def require_context(sheet: Sheet, columns: Sequence[str]) -> None:
    """Refuse context columns that are missing, or that hold the texts, labels or predictions."""
    table, flag = sheet.table, option("context_column")
    for name in columns:
        if not (named := matches(table, name)):
            raise HandfulError(
                f'{table.name} has no column "{name}" (found: {listed(table.columns, 20)}). '
                f"Correct {flag}."
            )
        taken = {*sheet.label_places, *our_places(table)}
        if named[0] in sheet.text_columns or table.columns.index(named[0]) in taken:
            raise HandfulError(
                f'"{named[0]}" holds the texts, their labels or the predictions. Give {flag} '
                "another column, such as a rating."
            )


def warn_of_absent_context(table: Table, columns: Sequence[str]) -> None:
    if absent := [name for name in columns if not matches(table, name)]:
        warn(
            f"The model also uses {listed(absent)}, which {table.name} lacks. It answers as if "
            "that were blank, which may be less accurate."
        )
