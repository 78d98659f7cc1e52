"""Reading and writing JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate, islice, starmap
from typing import Any, TextIO

from handful.core.errors import HandfulError, option, quoted
from handful.core.limits import COLUMNS, JSON_DEPTH, LINE_CHARACTERS
from handful.core.notices import note
from handful.tables.decoding import FENCE, Text, without_fences
from handful.tables.formats.json_layouts import (
    EXAMPLE_ROW,
    SAMPLE_RECORDS,
    Keys,
    envelope_of,
    find_rows,
    has_values_beside_cells,
    inner_list,
    inner_rows,
    without_envelope,
)
from handful.tables.grid import table_from_grid
from handful.tables.table import ABSENT, Hints, Rereadable, Row, Table, distinct_names, json_text

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_BEFORE_NEXT_VALUE = re.compile(r"\s*(?=[\[{])")
_DEPTH_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}
_ROWS_MARK = "\0rows\0"

Records = Callable[[], Iterable[tuple[int, Any]]]  # each record has its line or row number


def read_json(text: Text, hints: Hints) -> Table:
    return _read_json_lines(text, hints) if _is_json_lines(text) else _read_document(text, hints)


def _read_json_lines(text: Text, hints: Hints) -> Table:
    def records() -> Iterator[tuple[int, Any]]:
        return ((number, _parse(line, text.name, number)) for number, line in _lines(text))

    # A small file is parsed once, and a large one on each pass.
    parsed = list(records()) if text.source.is_small else None
    numbered: Records = records if parsed is None else lambda: parsed
    return _flat_table(text.name, "line", numbered, hints, is_deep=False)


def _read_document(text: Text, hints: Hints) -> Table:
    if not text.opening:
        return Table(text.name, [], [], 0)
    text.source.require_room_in_memory()
    with text.source.open() as stream:
        document = _parse(without_fences(_decode(stream.read(), text)), text.name, 1)
    if not isinstance(document, dict | list):
        raise HandfulError(
            f"{text.name} holds one value. Give a list of rows, such as [{EXAMPLE_ROW}]."
        )
    keys, rows = find_rows(document, text.name, hints)
    are_lists = bool(rows) and all(isinstance(row, list) for row in rows)
    if are_lists and not (rows[0] and isinstance(rows[0][0], dict)):
        cells = (["" if cell is None else cell for cell in row] for row in rows)
        table = table_from_grid(text.name, [*starmap(Row, enumerate(cells, 1))], hints, None)
        table = replace(table, omits_values=bool(table.title or table.subheadings or table.footer))
    else:
        # If the rows are lists of objects, each is one page of results.
        records = [record for page in rows for record in page] if are_lists else rows
        table = _flat_table(text.name, "row", lambda: enumerate(records, 1), hints, len(keys) > 1)
    if has_values_beside_cells(_value_at(document, keys)):
        table = replace(table, omits_values=True)
    return replace(table, wrapper=_wrapper(document, keys)) if keys else table


def _flat_table(name: str, unit: str, records: Records, hints: Hints, is_deep: bool) -> Table:
    """Build a table from records that may each hold a list of rows, or have an envelope.

    An envelope is opened only if the records lie deep in the document. Near the top they keep
    their shape, since options name their values by dotted paths.
    """
    sample = [record for _, record in islice(records(), SAMPLE_RECORDS)]
    if keys := inner_list(sample, hints):
        path = ".".join(keys)
        note(
            f'Reading each item of "{path}" in {name} as a row. To join them instead, name their '
            f'text with {option("text_column")}, as in "{path}.text".'
        )

        def items() -> Iterator[tuple[int, Any]]:
            return enumerate(inner_rows((record for _, record in records()), keys), start=1)

        table = _flat_table(name, unit, items, hints, is_deep=True)
        has_empty_list = any(not [*inner_rows([record], keys)] for _, record in records())
        return replace(table, omits_values=table.omits_values or has_empty_list)
    if is_deep and (key := envelope_of(sample, hints)):
        return _table(
            name, unit, lambda: ((number, without_envelope(row, key)) for number, row in records())
        )
    return _table(name, unit, records)


def _wrapper(document: Any, keys: Keys) -> tuple[str, str]:
    """Return the document's JSON before and after its rows. This removes the rows from it."""
    _value_at(document, keys[:-1])[keys[-1]] = _ROWS_MARK
    before, _, after = json_text(document).partition(json_text(_ROWS_MARK))
    return before, after


def _value_at(document: Any, keys: Keys) -> Any:
    for key in keys:
        document = document[key]
    return document


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    """Yield each filled line with its number, without the byte-order marks of joined files."""
    for number, line in enumerate(text.lines(), start=1):
        if (line := line.removeprefix("\ufeff").strip()) and not FENCE.fullmatch(line):
            yield number, line


def _decode(content: bytes, text: Text) -> str:
    try:
        return content.decode(text.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise HandfulError(f"{text.name} is not {text.encoding}. Save it as UTF-8.") from error


def _is_json_lines(text: Text) -> bool:
    """Return whether the file is JSON Lines. Its extension is often wrong about that."""
    has_extension = text.source.extension in ("jsonl", "ndjson")
    if text.source.size > LINE_CHARACTERS and b"\n" not in text.source.head:
        return False
    lines = (line for _, line in _lines(text))
    first, second = next(lines, ""), next(lines, "")
    if first.startswith("[") or first == "{":
        return False
    return has_extension or (bool(second) and first.endswith("}"))


def _merge_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object. A repeated key's lists are joined, and its other values must be equal."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        merged = {}
        for key, value in pairs:
            if isinstance(value, list) and isinstance(merged.get(key), list):
                merged[key] += value
            elif merged.setdefault(key, value) != value:
                raise HandfulError(f"has the key {quoted(key)} twice. Rename one, or make a list")
    return merged


def _number(written: str) -> float | Decimal:
    """Parse a number as a float, or as a decimal if a float would lose some of its digits."""
    number = float(written)
    return number if Decimal(repr(number)) == Decimal(written) else Decimal(written)


_DECODER = json.JSONDecoder(object_pairs_hook=_merge_pairs, parse_float=_number)


def _is_too_deep(content: str) -> bool:
    if content.count("[") + content.count("{") <= JSON_DEPTH:
        return False
    tokens = (match[0] for match in _STRING_OR_BRACKET.finditer(content))
    depths = accumulate(_DEPTH_STEPS.get(token, 0) for token in tokens)
    return any(depth > JSON_DEPTH for depth in depths)


def _parse(content: str, name: str, line: int) -> Any:
    """Parse JSON that begins on this line of the file. Several values in a row give a list."""
    if _is_too_deep(content):
        raise HandfulError(f"{name}, line {line} is nested over {JSON_DEPTH} deep. Flatten it.")
    try:
        value, end = _DECODER.raw_decode(content, len(content) - len(content.lstrip()))
        values = [value]
        # Pages of results may have been saved one after another.
        while more := _BEFORE_NEXT_VALUE.match(content, end):
            value, end = _DECODER.raw_decode(content, more.end())
            values.append(value)
        if content[end:].strip():
            raise json.JSONDecodeError(
                "Extra data", content, len(content) - len(content[end:].lstrip())
            )
        return values if len(values) > 1 else value
    except HandfulError as error:
        raise HandfulError(f"{name}, from line {line}, {error.message}.") from error
    except (ValueError, ArithmeticError) as error:
        line += content.rstrip().count("\n", 0, getattr(error, "pos", 0))
        raise HandfulError(
            f"{name}, line {line} is not valid JSON "
            f"({getattr(error, 'msg', 'a number is too long')}). A row looks like {EXAMPLE_ROW}."
        ) from error


def _table(name: str, unit: str, records: Records) -> Table:
    """Build a table with a column for every key. `unit` is what messages call a record."""

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records():
            if not isinstance(record, dict | str):
                raise HandfulError(
                    f"{name}, {unit} {number} is not a row. Write it like {EXAMPLE_ROW}."
                )
            yield number, record if isinstance(record, dict) else {"text": record}

    columns: dict[str, None] = {}
    size = 0
    for _, record in objects():
        columns.update(dict.fromkeys(record))
        size += 1
        if len(columns) > COLUMNS:
            raise HandfulError(f"{name} has over {COLUMNS:,} keys. Give every row the same ones.")

    def rows() -> Iterator[Row]:
        for number, record in objects():
            yield Row(number, [record.get(column, ABSENT) for column in columns])

    return Table(name, list(columns), Rereadable(rows), size, typed=True)


def write_json_lines(table: Table, stream: TextIO, exact: bool) -> None:
    stream.writelines(f"{record}\n" for record in _records(table))


def write_json(table: Table, stream: TextIO, exact: bool) -> None:
    before, after = ("", "") if table.is_selection else table.wrapper
    stream.write(f"{before}[")
    for at, record in enumerate(_records(table)):
        stream.write(f",\n{record}" if at else f"\n{record}")
    stream.write(f"\n]{after}\n")


def _records(table: Table) -> Iterator[str]:
    keys = distinct_names(table.columns)
    for row in table.rows:
        pairs = zip(keys, row.cells, strict=True)
        yield json_text({key: cell for key, cell in pairs if cell is not ABSENT})
