"""Finding the columns of texts and of labels in a table."""

import re
from collections.abc import Sequence
from itertools import islice, zip_longest

from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note
from handful.tables.names import LABEL_NAMES, TEXT_NAMES, name_key
from handful.tables.nested import nested_paths, with_path
from handful.tables.table import Table, cell_text

Tiers = Sequence[Sequence[str]]

_SAMPLE, _PROSE_WORDS = 200, 3.5
# Chinese and Japanese have no spaces, so there two characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_]\S*")
# Where Label Studio keeps people's choices. Its `predictions` are a model's, and never labels.
_CHOICES = re.compile(r"(annotations|completions)\.result\.value\.choices")


def with_nested(table: Table, texts: Sequence[str], labels: Sequence[str] | None) -> Table:
    """With a column for each dotted path that is named, or that can only be the text or the label.

    `labels` is None where none are to be read.
    """
    for name in [*texts, *(labels or ())]:
        table = table if matches(table, name) else with_path(table, name)
    lacking = [
        tiers
        for tiers, named in ((TEXT_NAMES, texts), (LABEL_NAMES, labels))
        if named is not None and not named and not _candidates(table, tiers)
    ]
    paths = nested_paths(table) if lacking else []
    for tiers in lacking:
        for path in _first_tier(paths, tiers):
            table = with_path(table, path)
    return table


def text_columns(
    table: Table, named: Sequence[str] = (), remembered: Sequence[str] = ()
) -> tuple[str, ...]:
    """The columns that make up a text: those named, else a model's own, else found by name."""
    flag = option("text_column")
    # A plain list of texts may stand beside the sheet that the names are meant for.
    if list(table.columns) == ["text"] and not any(matches(table, name) for name in named):
        return ("text",)
    if named or (remembered and all(matches(table, name) for name in remembered)):
        return _require_columns(table, named or remembered, flag)
    if len(remembered) > 1:
        raise HandfulError(
            f"The examples' texts were joined from the columns {listed(remembered)}, but "
            f"{table.name} has {listed(table.columns, 20) or 'none'}. Give {flag}."
        )
    if len(table.columns) == 1 and not matches(table, "text") and not nested_paths(table):
        note(
            f'Using the column "{table.columns[0]}" of {table.name} as the text. If that is a '
            f"text, give {option('header_row', 0)}."
        )
        return tuple(table.columns)
    if _lacks_texts(table) and len(prose := _prose_columns(table)) == 1:
        note(f'Using the column "{prose[0]}" of {table.name} as the text.')
        return (prose[0],)
    return _require_columns(table, [_infer_column(table, TEXT_NAMES, flag)], flag)


def _lacks_texts(table: Table) -> bool:
    """A column "Title" may hold Mr and Ms, and a column "Response" Yes and No."""
    rows = [*islice(table.rows, _SAMPLE)]
    for name in _candidates(table, TEXT_NAMES):
        cells = [text for row in rows if (text := cell_text(row.cells[table.columns.index(name)]))]
        if name_key(name) == "text" or 3 * len({*cells}) > len(cells):
            return False
    return True


def _prose_columns(table: Table) -> list[str]:
    """Those whose cells mostly differ, and have several words."""
    rows, found = [*islice(table.rows, _SAMPLE)], []
    for at, column in enumerate(table.columns):
        cells = [cell for row in rows if isinstance(cell := row.cells[at], str) and cell.strip()]
        words = sum(len(_WORD.findall(cell)) for cell in cells)
        if column.strip() and 2 * len({*cells}) > len(cells) and words >= _PROSE_WORDS * len(cells):
            found.append(column)
    return found


def label_places(table: Table, named: Sequence[str], kind: AnswerKind) -> list[int]:
    """Find the label column or, with several labels a row, every column of each name."""
    flag = option("label_column")
    if len(named) > 1 and kind.is_single:
        raise HandfulError(
            f"{flag} names {listed(named)}, and one question has one column. Give one, or add "
            f"{option('multi_label', True)} to pool them."
        )
    if not named and table.columns and not has_labels(table):
        raise HandfulError(
            f'{table.name} has no column "label" (found: {_list_columns(table)}). Add one and '
            f"label a few rows, or name yours with {flag}. If those are not headings, give "
            f"{option('header_row')} with the header's row, or 0 for none."
        )
    names = named or [_infer_column(table, LABEL_NAMES, flag), *_candidates(table, LABEL_NAMES)]
    columns = _require_columns(table, names, flag)
    places = [at for at, column in enumerate(table.columns) if column in columns]
    if len(places) > 1 and kind.is_single:
        raise HandfulError(
            f'{table.name} has {len(places)} columns called "{names[0]}". If a row can have '
            f"several labels, add {option('multi_label', True)}. Otherwise, rename all but one."
        )
    return places


def has_labels(table: Table) -> bool:
    return bool(label_candidates(table))


def label_candidates(table: Table) -> list[str]:
    return _candidates(table, LABEL_NAMES)


def matches(table: Table, name: str) -> list[str]:
    exact, key = [column for column in table.columns if column == name], name_key(name)
    return exact or [column for column in table.columns if name_key(column) == key]


def _infer_column(table: Table, tiers: Tiers, flag: str) -> str:
    (usual,) = tiers[0]
    name, *rivals = dict.fromkeys(_candidates(table, tiers) or [usual])
    if any(name_key(rival) != name_key(name) for rival in rivals):
        raise HandfulError(
            f"Any of {listed([name, *rivals])} could be the {usual} in {table.name}. Name it with "
            f"{flag}."
        )
    if name_key(name) != usual:
        note(f'Using the column "{name}" of {table.name} as the {usual}.')
    return name


def _candidates(table: Table, tiers: Tiers) -> list[str]:
    """A JSON object is neither a text nor a label, whatever its key."""
    first = next(iter(table.rows), None) if table.typed else None
    pairs = zip_longest(table.columns, first.cells if first else ())
    plain = [name for name, cell in pairs if not isinstance(cell, dict) or "choices" in cell]
    whole = [name for name in plain if "." not in name]
    return _first_tier(whole, tiers) or _first_tier(plain, tiers)


def _first_tier(names: Sequence[str], tiers: Tiers) -> list[str]:
    """A path counts by its last part."""
    pairs = [
        (name, "label" if _CHOICES.fullmatch(name) else name_key(name.rpartition(".")[2]))
        for name in names
        if not name.startswith("predictions.")
    ]
    return next(filter(None, ([n for n, key in pairs if key in tier] for tier in tiers)), [])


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
