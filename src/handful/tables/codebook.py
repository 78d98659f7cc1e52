"""A codebook as people keep it: names, with perhaps a code and a description for each."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from handful.core.errors import HandfulError, listed
from handful.core.labels import Label
from handful.core.notices import note, suppress_notices
from handful.core.spelling import spelling_key
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names
from handful.tables.label_cells import cell_value
from handful.tables.names import (
    CODE_HEADINGS,
    DEFINITION_HEADINGS,
    NAME_HEADINGS,
    is_codebook_sheet,
    name_key,
)
from handful.tables.table import Hints, Table, cell_text

_HEADINGS = (*CODE_HEADINGS, *NAME_HEADINGS, *DEFINITION_HEADINGS)
_CODED = re.compile(r"\(?(\d+(?:\.\d+)*)\s*[-–=:.)]?\s+(\D.*)|(\d+)[=:](\D.*)", re.DOTALL)
_CODE_AFTER = re.compile(r"([^:(]+?) ?\((\d+)\)(.*)", re.DOTALL)
_DESCRIBED = re.compile(r"(.+?)(?:(?::\s|\s[-–—=]\s)\s*(.+)| \((\S+ .+)\))", re.DOTALL)

Entry = tuple[Label | None, Label | None, str]  # a code, a name and a description


@dataclass(frozen=True)
class Codebook:
    descriptions: Mapping[Label, str]  # of every label, and so perhaps empty
    codes: Mapping[str, Label]  # from `code_key` to a label


def code_key(code: Label) -> str:
    """Equal for 1, "01" and "1 - Billing"."""
    key = spelling_key(code)
    key = match[1] or match[3] if (match := _CODED.fullmatch(key)) else key
    return match[1] if (match := re.fullmatch(r"0*(\d+)(\.00+)?", key)) else key


def read_codebook(path: Path, encoding: str | None, label_columns: Sequence[str]) -> Codebook:
    """Its names may stand under the heading of one of the sheet's `label_columns`."""
    hints = Hints(encoding=encoding, columns=[*label_columns, *_HEADINGS])
    with suppress_notices():
        table = read_table(path, replace(hints, sheet=_codebook_sheet(path, hints)))
    descriptions: dict[Label, str] = {}
    codes: dict[str, Label] = {}
    for code, name, text in _entries(table, path, hints, [*map(name_key, label_columns)]):
        if (label := code if name is None else name) is None or not str(label).strip("`-= "):
            continue
        descriptions[label] = f"{descriptions.get(label, '')} {text}".strip()
        if code is not None and codes.setdefault(code_key(code), label) != label:
            raise HandfulError(
                f"In {table.name}, the code {code} stands for both {codes[code_key(code)]} and "
                f"{label}. Give each its own code."
            )
    if not descriptions:
        raise HandfulError(
            f'{table.name} names no label. Give it the columns "label" and "description", with a '
            "row for each label."
        )
    # A code that is itself the name of a label stays that label.
    names = {*map(spelling_key, descriptions)}
    return Codebook(descriptions, {key: label for key, label in codes.items() if key not in names})


def _codebook_sheet(path: Path, hints: Hints) -> str | None:
    if len(names := sheet_names(path)) < 2:
        return None
    for name in names:
        with suppress(HandfulError):
            if is_codebook_sheet(name, read_table(path, replace(hints, sheet=name)).columns):
                return name
    raise HandfulError(
        f'{path} has several sheets ({listed(names)}). Call the one with the labels "Codebook".'
    )


def _entries(table: Table, path: Path, hints: Hints, own: Sequence[str]) -> list[Entry]:
    keys = [*map(_heading_key, table.columns)]
    columns = [[cell_value(row.cells[at]) for row in table.rows] for at in range(len(keys))]
    has_header = table.header_row or table.typed
    if len(keys) == 1 and (keys[0] == "text" or keys[0] not in hints.columns):
        heading = table.columns[:1] if table.header_row and keys[0] != "text" else []
        return _typed_lines([cell_text(line) for line in (*heading, *columns[0]) if line])

    def headed(headings: Sequence[str]) -> list[int]:
        return [keys.index(key) for key in headings if key in keys and has_header]

    codes, texts = headed(CODE_HEADINGS), headed(DEFINITION_HEADINGS)
    names = [at for at in headed([*own, *NAME_HEADINGS]) if not _are_numbers(columns[at])]
    codes = [at for at in headed([*own, *NAME_HEADINGS]) if at not in names] + codes
    if codes:  # names that repeat beside codes are those of their parents
        names = [at for at in names if len({*columns[at]}) >= len({*columns[codes[0]]})]
    if not names and (worded := [at for at in codes if not _are_numbers(columns[at])]):
        names, codes = worded, [at for at in codes if at not in worded]
    if not (names or codes):
        if table.header_row and any(map(str.isdecimal, keys)):  # that was the first code's row
            with suppress_notices():
                return _entries(read_table(path, replace(hints, header_row=0)), path, hints, own)
        codes, names, texts = _by_content(table, columns)
    picked = [
        columns[places[0]] if places else [None] * table.size for places in (codes, names, texts)
    ]
    return [(code, name, cell_text(text)) for code, name, text in zip(*picked, strict=True)]


def _heading_key(heading: str) -> str:
    """ "Code definition" is a definition, and "Code #" a number."""
    key = name_key(heading)
    rest = re.sub(r"^(code|label|theme|category) ", "", key)
    return rest if key not in _HEADINGS and rest in _HEADINGS else key


def _by_content(
    table: Table, columns: Sequence[Sequence[Label | None]]
) -> tuple[list[int], list[int], list[int]]:
    """Codes are numbers, and descriptions are longer than names."""
    codes = [at for at, cells in enumerate(columns) if _are_numbers(cells)]
    worded = [at for at, cells in enumerate(columns) if at not in codes and any(cells)]
    if not 0 < len(worded) <= 2:
        raise HandfulError(
            f'{table.name} needs the columns "label" and "description", but has '
            f"{listed(table.columns, 20)}. Rename two, with a row for each label to describe."
        )
    name, *texts = sorted(worded, key=lambda at: len("".join(map(cell_text, columns[at]))))
    note(f"Taking the labels from column {name + 1} of {table.name}.")
    return codes, [name], texts


def _typed_lines(lines: Sequence[str]) -> list[Entry]:
    """Such as "1. Billing: charges and refunds", where only the name is needed.

    In a numbered list, a line without a number is a title, or goes on with a description.
    """
    lines = [
        _CODE_AFTER.sub(r"\2 \1\3", line, 1) if _CODE_AFTER.match(line) else line for line in lines
    ]
    is_numbered = sum(bool(_CODED.fullmatch(line)) for line in lines) > 1
    entries: list[Entry] = []
    for line in lines:
        coded = _CODED.fullmatch(line)
        if is_numbered and not coded:
            entries += [(code, name, line) for code, name, _ in entries[-1:]]
            continue
        code, rest = filter(None, coded.groups()) if coded else (None, line)
        described = _DESCRIBED.fullmatch(rest or "")
        name, text = filter(None, described.groups()) if described else (rest or "", "")
        entries.append((code, name.lstrip("-*• ").strip(), text))
    return entries


def _are_numbers(cells: Sequence[Label | None]) -> bool:
    filled = [cell_text(cell) for cell in cells if cell is not None]
    return bool(filled) and all(re.fullmatch(r"-?[\d.]+", text) for text in filled)
