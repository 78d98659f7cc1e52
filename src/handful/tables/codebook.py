"""A codebook as people keep it: names, with perhaps a code and a description for each."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handful.core.codebook import Code, Entry
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label, parent_of, under
from handful.core.notices import note, suppress_notices
from handful.core.spelling import CODED, code_key
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names
from handful.tables.label_cells import cell_value
from handful.tables.names import (
    CHILD_HEADINGS,
    CODE_HEADINGS,
    DEFINITION_HEADINGS,
    NAME_HEADINGS,
    PARENT_HEADINGS,
    is_codebook_sheet,
    name_key,
)
from handful.tables.table import Hints, Table, cell_text

_HEADINGS = CODE_HEADINGS + NAME_HEADINGS + DEFINITION_HEADINGS + PARENT_HEADINGS + CHILD_HEADINGS
_CODE_AFTER = re.compile(r"([^:(]+?) ?\((\d+)\)(.*)", re.DOTALL)
_DESCRIBED = re.compile(r"(.+?)(?:(?::\s|\s[-–—=]\s)\s*(.+)| \((\S+ .+)\))", re.DOTALL)

Line = tuple[Label | None, Label | None, str]  # a code, a name and a description


def read_codebook(path: Path, encoding: str | None, label_columns: Sequence[str]) -> list[Entry]:
    """Read a codebook, whose names may be headed like one of the sheet's `label_columns`."""
    hints = Hints(encoding=encoding, columns=[*label_columns, *_HEADINGS])
    with suppress_notices():
        table = read_table(path, replace(hints, sheet=_codebook_sheet(path, hints)))
    entries: list[Entry] = []
    codes: dict[str, Label] = {}
    for code, name, text in _lines(table, path, hints, [*map(name_key, label_columns)]):
        if (label := code if name is None else name) is None or not str(label).strip("`-= "):
            continue
        entries.append(Entry(label, text.strip(), "" if name is None else cell_text(code)))
        if code is not None and codes.setdefault(code_key(code), label) != label:
            raise HandfulError(
                f"In {table.name}, the code {code} stands for both {codes[code_key(code)]} and "
                f"{label}. Give each its own code."
            )
    if not entries:
        raise HandfulError(
            f'{table.name} names no label. Give it the columns "label" and "description", with a '
            "row for each label."
        )
    return entries


def codebook_table(codes: Sequence[Code]) -> Table:
    """As `read_codebook` takes it."""
    has_own = any(code.own for code in codes)
    rows = ([code.label, code.description, *[code.own] * has_own] for code in codes)
    return Table.of("labels", ["label", "description", *["code"] * has_own], rows)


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


def _lines(table: Table, path: Path, hints: Hints, own: Sequence[str]) -> list[Line]:
    keys = [*map(_heading_key, table.columns)]
    columns = [[cell_value(row.cells[at]) for row in table.rows] for at in range(len(keys))]
    has_header = table.header_row or table.typed
    if len(keys) == 1 and (keys[0] == "text" or keys[0] not in hints.columns):
        heading = table.columns[:1] if table.header_row and keys[0] != "text" else []
        return _typed_lines([cell_text(line) for line in (*heading, *columns[0]) if line])

    def headed(headings: Sequence[str]) -> list[int]:
        return [keys.index(key) for key in headings if key in keys and has_header]

    codes, texts = headed(CODE_HEADINGS), headed(DEFINITION_HEADINGS)
    parents = headed(PARENT_HEADINGS)
    titled = [at for at in headed([*CHILD_HEADINGS, *own, *NAME_HEADINGS]) if at not in parents]
    names = [at for at in dict.fromkeys(titled) if not _are_numbers(columns[at])]
    codes = [at for at in titled if at not in names] + codes
    # Names that repeat beside others are those of their parents.
    most = max((len({*columns[at]} - {None}) for at in [*codes[:1], *names]), default=0)
    grouping = [at for at in names if not keys[at].endswith(("label", "name"))]
    fewer = [at for at in grouping if len({*columns[at]} - {None}) < most]
    parents = parents or (names[1:] if headed(CHILD_HEADINGS) else fewer)
    names = [at for at in names if at not in parents]
    if not names and (worded := [at for at in codes if not _are_numbers(columns[at])]):
        names, codes = worded, [at for at in codes if at not in worded]
    if not (names or codes):
        if table.header_row and any(map(str.isdecimal, keys)):  # that was the first code's row
            with suppress_notices():
                return _lines(read_table(path, replace(hints, header_row=0)), path, hints, own)
        codes, names, texts = _by_content(table, columns)
    empty = [None] * table.size
    picked = [columns[places[0]] if places else empty for places in (codes, names, texts)]
    lines = [(code, name, cell_text(text)) for code, name, text in zip(*picked, strict=True)]
    if not parents:
        return lines
    return _with_parents(lines, columns[parents[0]], keys[parents[0]] in PARENT_HEADINGS)


def _with_parents(
    lines: Sequence[Line], parents: Sequence[Label | None], may_be_empty: bool
) -> list[Line]:
    """A parent may be given by its code. Under a heading such as "Theme", it may stand only once,
    beside its first child or above it."""
    by_code = {code_key(code): name for code, name, _ in lines if code is not None}
    given = [parent for parent in parents if parent is not None]
    stands_once = not may_be_empty and len({*given}) == len(given)
    found: list[Line] = []
    parent = None
    for (code, name, text), cell in zip(lines, parents, strict=True):
        if cell is not None or not stands_once:
            parent = None if cell is None else by_code.get(code_key(cell)) or cell
        if name is None and (code is None or cell is not None):
            found.append((code, parent, text))
        else:
            child = code if name is None else name
            assert child is not None
            has_parent = parent_of(child) or child == parent
            found.append((code, child if has_parent else under(parent, child), text))
    return found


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


def _typed_lines(lines: Sequence[str]) -> list[Line]:
    """Such as "1. Billing: charges and refunds", where only the name is needed.

    In a numbered list, a line without a number is a title, or goes on with a description.
    """
    lines = [
        _CODE_AFTER.sub(r"\2 \1\3", line, 1) if _CODE_AFTER.match(line) else line for line in lines
    ]
    is_numbered = sum(bool(CODED.fullmatch(line)) for line in lines) > 1
    entries: list[Line] = []
    for line in lines:
        coded = CODED.fullmatch(line)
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
