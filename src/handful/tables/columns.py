"""Finding the columns of texts and of labels in a table."""

import logging
from collections.abc import Sequence

from handful.core.errors import HandfulError, listed
from handful.tables.names import LABEL_NAMES, TEXT_NAMES, name_key
from handful.tables.table import Table

_log = logging.getLogger(__name__)


def text_columns(
    table: Table, named: Sequence[str] = (), remembered: Sequence[str] = ()
) -> tuple[str, ...]:
    """The columns that make up a text: those named, else a model's own, else found by name."""
    if list(table.columns) == ["text"] and not any(matches(table, name) for name in named):
        named = (
            remembered
        ) = ()  # a plain list of texts, beside a sheet that the names are meant for
    if named:
        return tuple(_header(table, name, "--text-column") for name in named)
    if remembered and all(matches(table, name) for name in remembered):
        return tuple(_header(table, name, "--text-column") for name in remembered)
    if len(remembered) > 1:
        raise HandfulError(
            f"The examples' texts were joined from the columns {listed(remembered)}, but "
            f"{table.name} has {listed(table.columns, 20) or 'none'}. Give --text-column."
        )
    if len(table.columns) == 1 and not matches(table, "text"):
        note = 'Using the column "%s" of %s as the text. If that is a text, give --header-row 0.'
        _log.info(note, table.columns[0], table.name)
        return tuple(table.columns)
    return (_inferred(table, TEXT_NAMES, "--text-column"),)


def label_column(table: Table, named: str | None = None) -> str:
    if named is not None:
        return _header(table, named, "--label-column")
    if table.columns and not has_labels(table):
        raise HandfulError(
            f'{table.name} has no column "label" (found: {listed(table.columns, 20)}). Add one and '
            "label a few rows, or name yours with --label-column. If those are not headings, give "
            "--header-row."
        )
    return _inferred(table, LABEL_NAMES, "--label-column")


def has_labels(table: Table) -> bool:
    return any(matches(table, name) for tier in LABEL_NAMES for name in tier)


def matches(table: Table, name: str) -> list[str]:
    exact = [column for column in table.columns if column == name]
    return exact or [column for column in table.columns if name_key(column) == name_key(name)]


def _header(table: Table, name: str, option: str) -> str:
    found = matches(table, name)
    if not table.columns:
        raise HandfulError(f"{table.name} is empty. It needs at least one row.")
    if not found:
        raise HandfulError(
            f'{table.name} has no column "{name}" (found: {listed(table.columns, 20)}). '
            f"Name it with {option} or, if those are not headings, give --header-row."
        )
    if len(found) > 1:
        raise HandfulError(
            f'{table.name} has {len(found)} columns called "{name}". Rename all but one of them.'
        )
    return found[0]


def _inferred(table: Table, tiers: Sequence[Sequence[str]], option: str) -> str:
    (usual,) = tiers[0]
    present = ([name for name in tier if matches(table, name)] for tier in tiers)
    name, *rivals = next(filter(None, present), [usual])
    if rivals:
        columns = listed(matches(table, each)[0] for each in (name, *rivals))
        raise HandfulError(
            f"Any of {columns} could be the {usual} in {table.name}. Name it with {option}."
        )
    column = _header(table, name, option)
    if name != usual:
        _log.info('Using the column "%s" of %s as the %s.', column, table.name, usual)
    return column
