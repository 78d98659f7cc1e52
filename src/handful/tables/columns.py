"""Finding the columns of texts and of labels in a table."""

from collections.abc import Sequence

from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note
from handful.tables.names import LABEL_NAMES, TEXT_NAMES, name_key
from handful.tables.table import Table


def text_columns(
    table: Table, named: Sequence[str] = (), remembered: Sequence[str] = ()
) -> tuple[str, ...]:
    """The columns that make up a text: those named, else a model's own, else found by name."""
    if list(table.columns) == ["text"] and not any(matches(table, name) for name in named):
        named = (
            remembered
        ) = ()  # a plain list of texts, beside a sheet that the names are meant for
    if named:
        return tuple(_header(table, name, option("text_column")) for name in named)
    if remembered and all(matches(table, name) for name in remembered):
        return tuple(_header(table, name, option("text_column")) for name in remembered)
    if len(remembered) > 1:
        raise HandfulError(
            f"The examples' texts were joined from the columns {listed(remembered)}, but "
            f"{table.name} has {listed(table.columns, 20) or 'none'}. Give {option('text_column')}."
        )
    if len(table.columns) == 1 and not matches(table, "text"):
        note(
            f'Using the column "{table.columns[0]}" of {table.name} as the text. If that is a '
            f"text, give {option('header_row', 0)}."
        )
        return tuple(table.columns)
    return (_inferred(table, TEXT_NAMES, option("text_column")),)


def label_column(table: Table, named: str | None = None) -> str:
    if named is not None:
        return _header(table, named, option("label_column"))
    if table.columns and not has_labels(table):
        raise HandfulError(
            f'{table.name} has no column "label" (found: {listed(table.columns, 20)}). Add one and '
            f"label a few rows, or name yours with {option('label_column')}. "
            "If those are not headings, give "
            f"{option('header_row')}."
        )
    return _inferred(table, LABEL_NAMES, option("label_column"))


def has_labels(table: Table) -> bool:
    return any(matches(table, name) for tier in LABEL_NAMES for name in tier)


def matches(table: Table, name: str) -> list[str]:
    exact = [column for column in table.columns if column == name]
    return exact or [column for column in table.columns if name_key(column) == name_key(name)]


def _header(table: Table, name: str, flag: str) -> str:
    found = matches(table, name)
    if not table.columns:
        raise HandfulError(f"{table.name} is empty. It needs at least one row.")
    if not found:
        raise HandfulError(
            f'{table.name} has no column "{name}" (found: {listed(table.columns, 20)}). '
            f"Name it with {flag} or, if those are not headings, give {option('header_row')}."
        )
    if len(found) > 1:
        raise HandfulError(
            f'{table.name} has {len(found)} columns called "{name}". Rename all but one of them.'
        )
    return found[0]


def _inferred(table: Table, tiers: Sequence[Sequence[str]], flag: str) -> str:
    (usual,) = tiers[0]
    present = ([name for name in tier if matches(table, name)] for tier in tiers)
    name, *rivals = next(filter(None, present), [usual])
    if rivals:
        columns = listed(matches(table, each)[0] for each in (name, *rivals))
        raise HandfulError(
            f"Any of {columns} could be the {usual} in {table.name}. Name it with {flag}."
        )
    column = _header(table, name, flag)
    if name != usual:
        note(f'Using the column "{column}" of {table.name} as the {usual}.')
    return column
