"""Finding the columns of texts and of labels in a table."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note, warn
from handful.core.spelling import code_key
from handful.tables.label_cells import topic_keys
from handful.tables.names import LABEL_NAMES, TEXT_NAMES, Tiers, first_tier, name_key
from handful.tables.nested import nested_paths, with_path
from handful.tables.table import Table, cell_text, is_nested_object
from handful.tables.text_choice import choose_text_column


def with_nested(table: Table, texts: Sequence[str], labels: Sequence[str] | None) -> Table:
    """Add a column for each nested value that is named, or that must be the text or the label.

    `texts` and `labels` are the names that the user gave, which may be dotted paths. `labels` is
    None if no labels are to be read.
    """
    for name in [*texts, *(labels or ())]:
        if not matches(table, name):
            table = with_path(table, name)
    lacking = [
        tiers
        for tiers, named in ((TEXT_NAMES, texts), (LABEL_NAMES, labels))
        if named is not None and not named and not _candidates(table, tiers)
    ]
    paths = nested_paths(table) if lacking else []
    for tiers in lacking:
        for path in first_tier(paths, tiers):
            table = with_path(table, path)
    return table


def text_columns(
    table: Table, named: Sequence[str] = (), remembered: Sequence[str] = ()
) -> tuple[str, ...]:
    """Return the text columns: those `named`, or else those `remembered`, or else the likeliest."""
    flag = option("text_column")
    # A plain list of texts has no such columns, but the names may be meant for another file.
    if list(table.columns) == ["text"] and not any(matches(table, name) for name in named):
        return ("text",)
    if not named and remembered and all(matches(table, name) for name in remembered):
        named = remembered
    if not named and len(remembered) > 1:
        raise HandfulError(
            f"The examples' texts were joined from the columns {listed(remembered)}, but "
            f"{table.name} has {listed(table.columns, 20) or 'none'}. Give {flag}."
        )
    is_lone = len(table.columns) == 1 and not matches(table, "text")
    if not named and is_lone and not nested_paths(table):
        note(
            f'Using the column "{table.columns[0]}" of {table.name} as the text. If that is a '
            f"text, give {option('header_row', 0)}."
        )
        return tuple(table.columns)
    columns = _require_columns(table, named or [choose_text_column(table) or "text"], flag)
    _warn_of_empty_columns(table, columns)
    return columns


def _warn_of_empty_columns(table: Table, columns: Sequence[str]) -> None:
    if next(iter(table.rows), None) is None:
        return
    for name in columns:
        places = [at for at, column in enumerate(table.columns) if column == name]
        if not any(cell_text(row.cells[at]).strip() for row in table.rows for at in places):
            warn(
                f'The column "{name}" of {table.name} is empty in every row. If the texts are in '
                f"another, name it with {option('text_column')}."
            )


def label_places(
    table: Table, named: Sequence[str], kind: AnswerKind, known: Collection[str] = ()
) -> list[int]:
    """Return the positions of the label columns. Only a multi-label question may have several.

    `known` are the keys of the labels that the user has named, which help to find the column.
    """
    flag = option("label_column")
    if len(named) > 1 and kind.is_single:
        raise HandfulError(
            f"{flag} names {listed(named)}, and one question has one column. Give one, or add "
            f"{option('multi_label', True)} to pool them."
        )
    if not named and table.columns and not label_candidates(table, known):
        raise HandfulError(
            f'{table.name} has no column "label" (found: {_list_columns(table)}). Add one and '
            f"label a few rows, or name yours with {flag}. If those are not headings, give "
            f"{option('header_row')} with the header's row, or 0 for none."
        )
    names = named or _infer_label_columns(table, known)
    columns = _require_columns(table, names, flag)
    places = [at for at, column in enumerate(table.columns) if column in columns]
    if len(places) > 1 and kind.is_single:
        raise HandfulError(
            f'{table.name} has {len(places)} columns called "{names[0]}". If a row can have '
            f"several labels, add {option('multi_label', True)}. Otherwise, rename all but one."
        )
    return places


def label_candidates(table: Table, known: Collection[str] = ()) -> list[str]:
    """Return the columns that may hold labels, by their names and then by their cells.

    Where labels are `known`, a column that holds none of them is some other classification, such
    as a help desk's own tags, unless it is called "label".
    """
    names = _candidates(table, LABEL_NAMES)
    if not (known and names) or name_key(names[0]) in LABEL_NAMES[0]:
        return names
    holding, empty = [], []
    for at, name in enumerate(table.columns):
        if first_tier([name], LABEL_NAMES):
            cells = {cell_text(row.cells[at]).strip() for row in table.rows} - {""}
            if any(
                not topic_keys(cell).isdisjoint(known) or code_key(cell) in known for cell in cells
            ):
                holding.append(name)
            elif not cells:
                empty.append(name)
    return first_tier(holding, LABEL_NAMES) or first_tier(empty, LABEL_NAMES)


def _infer_label_columns(table: Table, known: Collection[str]) -> list[str]:
    names = [*dict.fromkeys(label_candidates(table, known) or ["label"])]
    if len({*map(name_key, names)}) > 1:
        raise HandfulError(
            f"Any of {listed(names)} could be the label in {table.name}. Name it with "
            f"{option('label_column')}."
        )
    if name_key(names[0]) != "label":
        note(f'Using the column "{names[0]}" of {table.name} as the label.')
    return names


def matches(table: Table, name: str) -> list[str]:
    """Return the columns with exactly this name, or else those with the same `name_key`."""
    exact, key = [column for column in table.columns if column == name], name_key(name)
    return exact or [column for column in table.columns if name_key(column) == key]


def _candidates(table: Table, tiers: Tiers) -> list[str]:
    """Return the columns with the likeliest names in `tiers`, except those of JSON objects."""
    first = next(iter(table.rows), None) if table.typed else None
    pairs = zip_longest(table.columns, first.cells if first else ())
    plain = [name for name, cell in pairs if not is_nested_object(cell)]
    return first_tier(plain, tiers)


def _require_columns(table: Table, names: Sequence[str], flag: str) -> tuple[str, ...]:
    if not table.columns:
        raise HandfulError(f"{table.name} is empty. It needs at least one row.")
    if missing := [name for name in names if not matches(table, name)]:
        raise HandfulError(
            f'{table.name} has no column "{missing[0]}" (found: {_list_columns(table)}). Name it '
            f"with {flag} or, if those are not headings, give {option('header_row')}."
        )
    return tuple(dict.fromkeys(column for name in names for column in matches(table, name)))


def _list_columns(table: Table) -> str:
    return listed([*table.columns, *nested_paths(table)], 20)
