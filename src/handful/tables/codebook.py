"""Reading a codebook: the names of the labels, each with an optional code and description."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from handful.core.codebook import Code, Entry
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.labels import Label, parent_of, under
from handful.core.notices import note, suppress_notices
from handful.core.spelling import CODED, code_key, typed_labels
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
# In an outline, a child has a bullet or is indented. An indented line of more than three words with
# no "name:" at its start is a description instead.
_CHILD = re.compile(r"\s*[-*•] .*|\s+(\S+ ){0,2}\S+(: .*|\s*)")
_REMARK = re.compile(r"#+ ")  # a title in Markdown, or a comment
_ID_HEADINGS = ("id", "number", "no", "no.", "nr", "nr.", "#")
# A table of up to `_FEW_LINES` rows is never mistaken for a sheet of texts, and few codebooks have
# more than `_MANY_LINES`.
_FEW_LINES, _MANY_LINES = 10, 100
_SENTENCE_WORDS = 5

Line = tuple[Label | None, Label | None, str]  # a code, a name and a description
Cells = Sequence[Label | None]  # those of one column, with None where one is empty


def read_codebook(path: Path, encoding: str | None, label_columns: Sequence[str]) -> list[Entry]:
    """Read a codebook's entries. Its names may be headed like one of the `label_columns`."""
    hints = Hints(encoding=encoding, columns=[*label_columns, *_HEADINGS], is_codebook=True)
    with suppress_notices():
        table = read_table(path, replace(hints, sheet=_codebook_sheet(path, hints)))
    entries: list[Entry] = []
    codes: dict[str, Label] = {}
    label_keys = [*map(name_key, label_columns)]
    lines = _read_lines(table, path, hints, label_keys) if table.columns else []
    for code, name, text in lines:
        label = code if name is None else name
        if label is None or not str(label).strip("`-= "):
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
    """Return the codes as a table that `read_codebook` can read back."""
    columns = ["label", "description"]
    if any(code.own for code in codes):
        columns.append("code")
    rows = ([code.label, code.description, code.own][: len(columns)] for code in codes)
    return Table.of("labels", columns, rows)


def _codebook_sheet(path: Path, hints: Hints) -> str | None:
    """Return the name of the codebook's sheet, or None unless the file has several sheets."""
    if len(names := sheet_names(path)) < 2:
        return None
    for name in names:
        with suppress(HandfulError):
            if is_codebook_sheet(name, read_table(path, replace(hints, sheet=name)).columns):
                return name
    raise HandfulError(
        f'{path} has several sheets ({listed(names)}). Call the one with the labels "Codebook".'
    )


def _read_lines(table: Table, path: Path, hints: Hints, label_keys: Sequence[str]) -> list[Line]:
    """Read the code, the name and the description in each row of a codebook's table."""
    keys = [*map(_heading_key, table.columns)]
    columns = [[cell_value(row.cells[at]) for row in table.rows] for at in range(len(keys))]
    if len(keys) == 1 and (keys[0] == "text" or keys[0] not in hints.columns):
        return _read_plain_list(table, keys[0], columns)
    headings = keys if table.header_row or table.typed else [""] * len(keys)
    codes, names, texts, parents = _columns_by_heading(headings, columns, label_keys)
    if not (names or codes):
        # A number among the headings shows that the header was really the first code's row.
        if table.header_row and any(map(str.isdecimal, keys)):
            with suppress_notices():
                table = read_table(path, replace(hints, header_row=0))
                return _read_lines(table, path, hints, label_keys)
        codes, names, texts = _columns_by_content(table, columns)
    _require_no_data(table, headings, columns, (names or codes)[0])
    empty = [None] * table.size
    picked = [columns[places[0]] if places else empty for places in (codes, names, texts)]
    lines = [(code, name, cell_text(text)) for code, name, text in zip(*picked, strict=True)]
    if not parents:
        return lines
    return _with_parents(lines, columns[parents[0]], keys[parents[0]] in PARENT_HEADINGS)


def _read_plain_list(table: Table, key: str, columns: Sequence[Cells]) -> list[Line]:
    """Read a codebook of one column: an outline, a label on each line, or one line of labels."""
    first_line = table.columns[:1] if table.header_row and key != "text" else []
    written = [cell_text(cell) for cell in (*first_line, *(row.cells[0] for row in table.rows))]
    written = [re.sub(r"\*\*(.+?)\*\*", r"\1", line) for line in written if cell_value(line)]
    lines = _parse_outline(written) or _parse_lines([*map(cell_value, written)])
    if len(lines) == 1 and lines[0] == (None, written[0].strip(), ""):
        return [(None, name, "") for name in typed_labels(written)]
    if not any(code or text for code, _, text in lines[:_FEW_LINES]):
        _require_no_data(table, [""], columns, 0)
    return lines


def _columns_by_heading(
    keys: Sequence[str], columns: Sequence[Cells], label_keys: Sequence[str]
) -> tuple[list[int], list[int], list[int], list[int]]:
    """Return the positions of the codes, names, descriptions and parents, the likeliest first."""

    def headed(headings: Sequence[str]) -> list[int]:
        return [keys.index(key) for key in headings if key and key in keys]

    def distinct_count(place: int) -> int:
        return len({*columns[place]} - {None})

    codes, texts = headed(CODE_HEADINGS), headed(DEFINITION_HEADINGS)
    parents = headed(PARENT_HEADINGS)
    name_headings = [*CHILD_HEADINGS, *label_keys, *NAME_HEADINGS]
    candidates = [at for at in headed(name_headings) if at not in parents]
    names = [at for at in dict.fromkeys(candidates) if not _are_numbers(columns[at])]
    codes = [at for at in candidates if at not in names] + codes
    if not parents and headed(CHILD_HEADINGS):
        parents = names[1:]
    elif not parents:
        # A column such as "Theme" holds the parents if it has fewer distinct values than another.
        most = max(map(distinct_count, [*codes[:1], *names]), default=0)
        grouping = [at for at in names if not keys[at].endswith(("label", "name"))]
        parents = [at for at in grouping if distinct_count(at) < most]
    names = [at for at in names if at not in parents]
    if not names:  # codes that are words serve as the names
        names = [at for at in codes if not _are_numbers(columns[at])]
        codes = [at for at in codes if at not in names]
    return codes, names, texts, parents


def _require_no_data(
    table: Table, keys: Sequence[str], columns: Sequence[Cells], place: int
) -> None:
    """Refuse a sheet of texts that was given as a codebook.

    `place` is the column whose cells would become the labels.
    """
    prose = [at for at, cells in enumerate(columns) if _are_sentences(cells)]
    if table.size <= _FEW_LINES or not prose:
        return
    heading, labels = keys[place], {*columns[place]} - {None}
    is_described = any(key in DEFINITION_HEADINGS and key != "text" for key in keys)
    is_headed = heading in _HEADINGS and heading not in _ID_HEADINGS
    are_ids = heading in _ID_HEADINGS or _are_numbers(columns[place])
    if 2 * len(labels) <= table.size:  # a codebook repeats labels only under several parents
        is_data = {*keys}.isdisjoint([*PARENT_HEADINGS, *CHILD_HEADINGS])
    elif table.size > _MANY_LINES and not is_described:
        is_data = "label" not in heading
    elif is_headed:
        is_data = False
    else:
        has_labels = heading in _ID_HEADINGS and not {*keys}.isdisjoint(NAME_HEADINGS)
        is_plain_list = is_described and table.size <= _MANY_LINES and not has_labels
        is_data = place in prose or (are_ids and not is_plain_list)
    if is_data:
        example = next(cell_text(cell) for cell in columns[prose[0]] if cell)
        raise HandfulError(
            f"Is {table.name} a sheet of texts, and not a codebook? It has {table.size:,} rows, "
            f"such as {quoted(example)}. To learn from its labels, give it with {option('add')}. "
            'If it is a codebook, give it one row for each label, under the headings "label" and '
            '"description".'
        )


def _are_sentences(cells: Cells) -> bool:
    """Return whether most cells differ, and they have several words on average.

    In Chinese and Japanese, two characters count as a word.
    """
    texts = {cell for cell in cells if isinstance(cell, str)}
    words = (len(text.split()) + len(re.findall("[\u3040-\u9fff]{2}", text)) for text in texts)
    return 2 * len(texts) > len(cells) and sum(words) >= _SENTENCE_WORDS * len(texts)


def _are_named_once(lines: Sequence[Line], parents: Cells, may_be_empty: bool) -> bool:
    """Return whether each parent is named only beside its first child, or above it.

    With `may_be_empty`, as under a heading such as "Parent", an empty cell may instead mark a label
    at the top level. It does if the parents have lines of their own, or if few parents have an
    empty cell below them.
    """
    given = [parent for parent in parents if parent is not None]
    if any(above is not None and above == below for above, below in pairwise(parents)):
        return False
    if len({*given}) == len(given) and not may_be_empty:
        return True
    rows = zip(lines, parents, strict=True)
    top_level = {
        code_key(name)
        for line, parent in rows
        if parent is None
        for name in line[:2]
        if name is not None
    }
    gaps = sum(above is not None and below is None for above, below in pairwise(parents))
    are_gaps_usual = 2 * gaps > len(given) or (2 * gaps == len(given) and parents[-1] is not None)
    return are_gaps_usual and top_level.isdisjoint(map(code_key, given))


def _with_parents(lines: Sequence[Line], parents: Cells, may_be_empty: bool) -> list[Line]:
    """Put each label under its parent, which may be given by its code."""
    by_code = {code_key(code): name for code, name, _ in lines if code is not None}
    are_named_once = _are_named_once(lines, parents, may_be_empty)
    if are_named_once and may_be_empty:
        note(
            "In the codebook, a label without a parent takes the one above it. To keep a label at "
            "the top level, move it above the first parent."
        )
    nested: list[Line] = []
    parent = None
    for (code, name, text), cell in zip(lines, parents, strict=True):
        if cell is not None or not are_named_once:
            parent = None if cell is None else by_code.get(code_key(cell)) or cell
        if name is None and (code is None or cell is not None):
            nested.append((code, parent, text))
        else:
            child = code if name is None else name
            assert child is not None
            has_parent = parent_of(child) or child == parent
            nested.append((code, child if has_parent else under(parent, child), text))
    return nested


def _heading_key(heading: str) -> str:
    """Return a heading's key, reading "Code definition" as "definition" and "Code #" as "#"."""
    key = name_key(heading)
    rest = re.sub(r"^(code|label|theme|category) ", "", key)
    return rest if key not in _HEADINGS and rest in _HEADINGS else key


def _columns_by_content(
    table: Table, columns: Sequence[Cells]
) -> tuple[list[int], list[int], list[int]]:
    """Return the positions of the codes, names and descriptions, judged by the cells alone.

    Codes are numbers, and descriptions are longer than names.
    """
    codes = [at for at, cells in enumerate(columns) if _are_numbers(cells)]
    worded = [at for at, cells in enumerate(columns) if at not in codes and any(cells)]
    if not 0 < len(worded) <= 2:
        raise HandfulError(
            f'{table.name} needs the columns "label" and "description", but has '
            f"{listed(table.columns, 20)}. Rename two, with a row for each label to describe."
        )
    name, *texts = sorted(worded, key=lambda at: len("".join(map(cell_text, columns[at]))))
    note(f"Taking the labels from column {name + 1} of {table.name}.")
    if table.header_row and not codes:
        note(
            f"Taking {quoted(table.columns[name])} as that column's heading. If it is a label, "
            'add a first row with the headings "label" and "description".'
        )
    return codes, [name], texts


def _parse_lines(lines: Sequence[str]) -> list[Line]:
    """Parse lines such as "1. Billing: charges and refunds", in which only the name is needed.

    In a numbered list, a line without a number is a title, or continues a description.
    """
    lines = [
        _CODE_AFTER.sub(r"\2 \1\3", line, 1) if _CODE_AFTER.match(line) else line
        for line in lines
        if not _REMARK.match(line)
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
        entries.append((code, name.lstrip("-*• ").strip(), re.sub(r'^"([^"]*)"$', r"\1", text)))
    return entries


def _parse_outline(lines: Sequence[str]) -> list[Line]:
    """Read a list in which each parent has a line, with its children listed below it."""
    groups: list[list[str]] = []
    for line in lines:
        if groups and _CHILD.fullmatch(line) and not _CHILD.fullmatch(groups[-1][0]):
            groups[-1].append(line.strip())
        else:
            groups.append([line])
    # A lone line above bullets is a title, and a lone bullet may be a description.
    if sum(len(group) > 1 for group in groups) < 2 or max(map(len, groups)) < 3:
        return []
    entries: list[Line] = []
    for heading, *children in groups:
        if _REMARK.match(heading) and not children:
            continue
        (parent,) = _parse_lines([heading.strip("#*: ")])
        _, parent_name, description = parent
        if description or not children:
            entries.append(parent)
        for code, name, text in _parse_lines(children):
            entries.append((code, under(parent_name, name or ""), text))
    return entries


def _are_numbers(cells: Cells) -> bool:
    filled = [cell_text(cell) for cell in cells if cell is not None]
    return bool(filled) and all(re.fullmatch(r"-?[\d.]+", text) for text in filled)
