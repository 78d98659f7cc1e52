"""Finding the rows in a JSON document: at the top, deep in an API's answer, or in pages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note
from handful.tables.names import LABEL_NAMES, TEXT_NAMES, header_keys, name_key
from handful.tables.table import Hints, cell_text, distinct_names

EXAMPLE_ROW = '{"text": "...", "label": "..."}'
SAMPLE_RECORDS = 50
# These are the keys under which APIs put a row's own fields, beside a cursor or an id.
_ENVELOPES = ("node", "_source", "fields", "attributes", "properties", "row", "doc", "data")
# The turns of a conversation are one text, and these keys show that a list holds turns.
_TURN_KEYS = {"messages", "turns", "conversation", "dialogue", "role", "speaker", "from", "sender"}
_PROSE_SPACES = 2

Keys = tuple[str, ...]


class RowList(NamedTuple):
    keys: Keys  # the path from the top of the document to the rows
    rows: list[Any]


def find_rows(document: dict[str, Any] | list[Any], name: str, hints: Hints) -> RowList:
    """Find the rows that the user named or, failing that, those with the most prose."""
    if isinstance(document, list):
        return RowList((), document)
    expected = _expected_keys(hints)
    is_one_row = any(
        name_key(key) in expected and isinstance(value, str) for key, value in document.items()
    )
    candidates = [] if is_one_row and not hints.is_codebook else [*_row_lists(document, (), hints)]
    paths = [".".join(each.keys) for each in candidates]
    if hints.sheet and len(candidates) > 1:
        if hints.sheet not in paths:
            raise HandfulError(
                f'{name} has no rows at "{hints.sheet}" (found: {listed(paths, 20)}). '
                f"Correct {option('sheet')}."
            )
        return candidates[paths.index(hints.sheet)]
    if hints.is_codebook and not (candidates or expected.issuperset(map(name_key, document))):
        heading = (
            "code" if all(isinstance(value, int) for value in document.values()) else "description"
        )
        return RowList((), [{"label": key, heading: value} for key, value in document.items()])
    if not header_keys(hints.columns).isdisjoint(map(name_key, _plain_keys(document))):
        candidates.append(RowList((), [document]))
    if not candidates:
        raise HandfulError(
            f"{name} is not a list of rows, such as [{EXAMPLE_ROW}], nor like "
            '{"billing": ["..."]}.'
        )
    best = max(candidates, key=lambda each: _rank(each.rows, hints))
    if best.keys:
        message = f'Reading the rows at "{".".join(best.keys)}" in {name}.'
        if len(paths) > 1:
            message += f" Choose others with {option('sheet')}: {listed(paths)}."
        note(message)
    return best


def inner_list(records: Sequence[Any], hints: Hints) -> Keys:
    """Return the keys of the list in each record that holds the real rows, as in pages of results.

    There is none if the records have texts or labels of their own, or are conversations.
    """
    record_keys = {name_key(key) for record in records for key, _ in _leaves(record)}
    named = {name_key(name.replace("[", ".").partition(".")[0]) for name in hints.columns}
    if hints.is_codebook or record_keys & header_keys(hints.columns):
        return ()
    lists: dict[Keys, list[Any]] = {}
    for keys, rows in chain.from_iterable(map(_lists_of_objects, records)):
        if name_key(keys[0]) in named:
            return ()
        lists.setdefault(keys, []).extend(rows[:SAMPLE_RECORDS])
    keys = max(lists, key=lambda keys: _prose_length(lists[keys]), default=())
    if not keys or _TURN_KEYS & {*map(name_key, [keys[-1], *lists[keys][0]])}:
        return ()
    return keys if _prose_length(lists[keys]) > 2 * _prose_length(records) else ()


def inner_rows(records: Iterable[Any], keys: Keys) -> Iterator[Any]:
    """Yield the rows in each record's list, each with the record's other values."""
    for record in records:
        rows, others = record, dict[str, Any]()
        for key in keys:
            level = rows if isinstance(rows, dict) else {}
            others |= {name: value for name, value in level.items() if name != key}
            rows = level.get(key)
        for row in rows if isinstance(rows, list) else ():
            yield _merged(others, row, "parent") if isinstance(row, dict) else row


def has_values_beside_cells(content: Any) -> bool:
    """Return whether this is a table given as "columns" and cells, with other values beside them.

    pandas' default index, which only numbers the rows, does not count.
    """
    cells = _cells_under_columns(content) if isinstance(content, dict) else None
    if cells is None:
        return False
    others = {
        key: value for key, value in content.items() if key != "columns" and value is not cells
    }
    return others not in ({}, {"index": [*range(len(cells))]})


def envelope_of(records: Sequence[Any], hints: Hints) -> str | None:
    """Return the key that holds each row's own fields, unless the user names a path through it."""
    named = {name.partition(".")[0] for name in hints.columns}
    for key in _ENVELOPES:
        inner = [record.get(key) for record in records if isinstance(record, dict)]
        is_everywhere = inner and all(isinstance(fields, dict) for fields in inner)
        if is_everywhere and key not in named and 2 * _prose_length(inner) > _prose_length(records):
            return key
    return None


def without_envelope(record: Any, key: str) -> Any:
    """Return the record with the fields under `key` moved up beside its other values."""
    if not (isinstance(record, dict) and isinstance(record.get(key), dict)):
        return record
    return _merged({name: value for name, value in record.items() if name != key}, record[key])


def _merged(outer: dict[str, Any], inner: dict[str, Any], prefix: str = "outer") -> dict[str, Any]:
    """Merge two objects. If both have a key, the outer one's is renamed with the `prefix`."""
    return {
        f"{prefix}_{key}" if key in inner else key: value for key, value in outer.items()
    } | inner


def _row_lists(value: Any, keys: Keys, hints: Hints) -> Iterator[RowList]:
    """Yield everything in a JSON value that could be the table's rows, at any depth."""
    if isinstance(value, list) and value and isinstance(value[0], dict | list | str):
        yield RowList(keys, value)
    elif isinstance(value, dict):
        if (rows := _rows_of_layout(value, hints)) is not None:
            yield RowList(keys, rows)
            return
        for key, inner in value.items():
            yield from _row_lists(inner, (*keys, key), hints)


def _rows_of_layout(content: dict[str, Any], hints: Hints) -> list[Any] | None:
    """Return the rows of an object that is a whole table, or None if it is not one.

    Its keys may name the columns, the rows' ids or the labels.
    """
    values = [*content.values()]
    if (cells := _cells_under_columns(content)) is not None:
        names = (
            column.get("name", column) if isinstance(column, dict) else column
            for column in content["columns"]
        )
        columns = distinct_names([*map(cell_text, names)])
        return [
            dict(zip(columns, row, strict=False)) if isinstance(row, list) else row for row in cells
        ]
    if values and all(isinstance(value, dict) for value in values):
        return _rows_of_objects(content, hints)
    if values and all(isinstance(value, list) for value in values):
        return _rows_of_lists(content, hints)
    return None


def _cells_under_columns(content: dict[str, Any]) -> list[Any] | None:
    """Return the rows of an object that lists its "columns" apart from them, or else None."""
    cells = content.get("data", content.get("rows"))
    return cells if isinstance(content.get("columns"), list) and isinstance(cells, list) else None


def _rows_of_objects(content: dict[str, Any], hints: Hints) -> list[Any] | None:
    """Read pandas' orientations "index" and "columns", and any other rows that are keyed by id.

    In a codebook, the outer keys may also be the parents of the inner.
    """
    inner_keys = dict.fromkeys(key for value in content.values() for key in value)
    is_flat = not any(
        isinstance(cell, dict | list) for value in content.values() for cell in value.values()
    )
    if (
        hints.is_codebook
        and is_flat
        and header_keys(hints.columns).isdisjoint(map(name_key, [*content, *inner_keys]))
    ):
        return [
            {"parent": parent, "label": label, "description": text}
            for parent, children in content.items()
            for label, text in children.items()
        ]
    is_numbered = all(map(str.isdigit, inner_keys))
    first_column = next(iter(content.values()))
    has_cells = not any(isinstance(cell, dict) for cell in first_column.values())
    has_text = any(isinstance(first_column.get(key), str) for key in _expected_keys(hints))
    if not (is_flat or (is_numbered and has_cells) or has_text or _are_alike([*content.values()])):
        return None
    if header_keys(hints.columns).isdisjoint(map(name_key, content)) and not is_numbered:
        is_named = not hints.is_codebook or {"label", "name"} & {*map(name_key, inner_keys)}
        return [{"index" if is_named else "label": key, **row} for key, row in content.items()]
    return [{column: cells.get(key) for column, cells in content.items()} for key in inner_keys]


def _rows_of_lists(content: dict[str, list[Any]], hints: Hints) -> list[Any] | None:
    """Read an object that has a list for each column, or a list of rows for each label."""
    firsts = [cells[0] for cells in content.values() if cells]
    has_objects = any(isinstance(first, dict) for first in firsts)
    has_strings = any(isinstance(first, str) for first in firsts)
    if has_objects and not has_strings:
        if not _are_alike(firsts):
            return None
    elif firsts and all(isinstance(first, list) for first in firsts):
        return None
    elif _are_columns(content, hints):
        return [dict(zip(content, row, strict=True)) for row in zip(*content.values(), strict=True)]
    records = (
        (key, row if isinstance(row, dict) else {"text": row})
        for key, rows in content.items()
        for row in rows
    )
    # Where rows have labels of their own, the keys name parts such as "train" and "test".
    has_labels = any(isinstance(first, dict) and "label" in first for first in firsts)
    return [row | {"part" if has_labels else "label": key} for key, row in records]


def _are_columns(content: dict[str, list[Any]], hints: Hints) -> bool:
    """Return whether the lists are equally long, and are named as a table's columns are."""
    keys = {*map(name_key, content)}
    has_texts = not keys.isdisjoint(chain(*TEXT_NAMES))
    has_labels = not keys.isdisjoint(chain(*LABEL_NAMES))
    is_named = keys & _expected_keys(hints) or (has_texts and (has_labels or len(keys) == 1))
    return bool(is_named) and len({*map(len, content.values())}) == 1


def _are_alike(objects: Sequence[Any]) -> bool:
    """Return whether there are several objects, which have most of their keys in common."""
    if len(objects) < 2 or not all(isinstance(each, dict) for each in objects):
        return False
    first, others = objects[0].keys(), objects[1:SAMPLE_RECORDS]
    return all(2 * len(first & each.keys()) > min(len(first), len(each)) for each in others)


class _Rank(NamedTuple):
    """How likely a list is to be the rows. The fields are compared in order."""

    has_named_column: bool
    prose_length: float  # estimated for the whole list, from a sample
    size: int


def _rank(rows: Sequence[Any], hints: Hints) -> _Rank:
    sample = rows[:SAMPLE_RECORDS]
    keys = {name_key(key) for row in sample for key, _ in _leaves(row)}
    path = inner_list(sample, hints)
    inner = [*islice(inner_rows(sample, path), 1000)] if path else []
    prose_length = _prose_length(inner or sample) * len(rows) / max(1, len(sample))
    return _Rank(not keys.isdisjoint(map(name_key, hints.columns)), prose_length, len(rows))


def _prose_length(records: Iterable[Any]) -> int:
    """Count the characters in the values that are named as texts, or that have several words."""
    text_names = {*chain(*TEXT_NAMES)}
    return sum(
        len(value)
        for record in records
        for key, value in _leaves(record)
        if isinstance(value, str)
        if value.count(" ") >= _PROSE_SPACES or not value.isascii() or name_key(key) in text_names
    )


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's values with their keys, at any depth, but not those in lists of objects."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, name)
    elif isinstance(value, list):
        yield from ((key, item) for item in value if not isinstance(item, dict | list))
    else:
        yield key, value


def _lists_of_objects(value: Any, keys: Keys = ()) -> Iterator[RowList]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists_of_objects(inner, (*keys, key))
    elif keys and isinstance(value, list) and value and isinstance(value[0], dict):
        yield RowList(keys, value)


def _plain_keys(record: dict[str, Any]) -> list[str]:
    return [key for key, value in record.items() if not isinstance(value, dict | list)]


def _expected_keys(hints: Hints) -> set[str]:
    return {"text", *map(name_key, hints.columns)}
