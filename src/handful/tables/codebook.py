"""A codebook as people keep it: names, with perhaps a code and a description for each."""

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
# A child has a bullet, or is indented. A long indented line without a name is a description.
_CHILD = re.compile(r"\s*[-*•] .*|\s+(\S+ ){0,2}\S+(: .*|\s*)")
_REMARK = re.compile(r"#+ ")  # a title in Markdown, or a comment
_ID_HEADINGS = ("id", "number", "no", "no.", "nr", "nr.", "#")
# A table of up to the first size is taken on trust. Few codebooks are longer than the second.
_FEW_LINES, _MANY_LINES = 10, 100
_SENTENCE_WORDS = 5

Line = tuple[Label | None, Label | None, str]  # a code, a name and a description


def read_codebook(path: Path, encoding: str | None, label_columns: Sequence[str]) -> list[Entry]:
    """Read a codebook, whose names may be headed like one of the sheet's `label_columns`."""
    hints = Hints(encoding=encoding, columns=[*label_columns, *_HEADINGS], is_codebook=True)
    with suppress_notices():
        table = read_table(path, replace(hints, sheet=_codebook_sheet(path, hints)))
    entries: list[Entry] = []
    codes: dict[str, Label] = {}
    lines = _lines(table, path, hints, [*map(name_key, label_columns)]) if table.columns else []
    for code, name, text in lines:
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
        written = [cell_text(cell) for cell in (*heading, *(row.cells[0] for row in table.rows))]
        written = [re.sub(r"\*\*(.+?)\*\*", r"\1", line) for line in written if cell_value(line)]
        lines = _outline(written) or _typed_lines([*map(cell_value, written)])
        if len(lines) == 1 and lines[0] == (None, written[0].strip(), ""):
            return [(None, name, "") for name in typed_labels(written)]
        if not any(code or text for code, _, text in lines[:_FEW_LINES]):
            _require_no_data(table, [""], columns, 0)
        return lines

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
    _require_no_data(table, keys if has_header else [""] * len(keys), columns, (names or codes)[0])
    empty = [None] * table.size
    picked = [columns[places[0]] if places else empty for places in (codes, names, texts)]
    lines = [(code, name, cell_text(text)) for code, name, text in zip(*picked, strict=True)]
    if not parents:
        return lines
    return _with_parents(lines, columns[parents[0]], keys[parents[0]] in PARENT_HEADINGS)


def _require_no_data(
    table: Table, keys: Sequence[str], columns: Sequence[Sequence[Label | None]], place: int
) -> None:
    """Refuse a sheet of texts. `place` is the column whose cells would become the labels."""
    prose = [at for at, cells in enumerate(columns) if _are_sentences(cells)]
    if table.size <= _FEW_LINES or not prose:
        return
    heading, labels = keys[place], {*columns[place]} - {None}
    is_described = any(key in DEFINITION_HEADINGS and key != "text" for key in keys)
    is_headed = heading in _HEADINGS and heading not in _ID_HEADINGS
    are_ids = heading in _ID_HEADINGS or _are_numbers(columns[place])
    if 2 * len(labels) <= table.size:  # labels repeat, unless each stands under several parents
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


def _are_sentences(cells: Sequence[Label | None]) -> bool:
    """Whether most cells differ and have several words, or as many characters in Chinese."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    words = (len(text.split()) + len(re.findall("[\u3040-\u9fff]{2}", text)) for text in texts)
    return 2 * len(texts) > len(cells) and sum(words) >= _SENTENCE_WORDS * len(texts)


def _stand_once(lines: Sequence[Line], parents: Sequence[Label | None], may_be_empty: bool) -> bool:
    """Whether each parent is named only beside its first child, or above it.

    Under a heading such as "Parent", an empty cell may instead mark a label at the top level. It
    does if the parents have lines of their own, or if only the last parent has empty cells below.
    """
    given = [parent for parent in parents if parent is not None]
    if any(above is not None and above == below for above, below in pairwise(parents)):
        return False
    if len({*given}) == len(given) and not may_be_empty:
        return True
    rows = zip(lines, parents, strict=True)
    top = {
        code_key(y) for line, parent in rows if parent is None for y in line[:2] if y is not None
    }
    steps = sum(above is not None and below is None for above, below in pairwise(parents))
    is_usual = 2 * steps > len(given) or (2 * steps == len(given) and parents[-1] is not None)
    return is_usual and top.isdisjoint(map(code_key, given))


def _with_parents(
    lines: Sequence[Line], parents: Sequence[Label | None], may_be_empty: bool
) -> list[Line]:
    """Put each label under its parent, which may be given by its code."""
    by_code = {code_key(code): name for code, name, _ in lines if code is not None}
    if (stands_once := _stand_once(lines, parents, may_be_empty)) and may_be_empty:
        note(
            "In the codebook, a label without a parent takes the one above it. To keep a label at "
            "the top level, move it above the first parent."
        )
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
    if table.header_row and not codes:
        note(
            f"Taking {quoted(table.columns[name])} as that column's heading. If it is a label, "
            'add a first row with the headings "label" and "description".'
        )
    return codes, [name], texts


def _typed_lines(lines: Sequence[str]) -> list[Line]:
    """Such as "1. Billing: charges and refunds", where only the name is needed.

    In a numbered list, a line without a number is a title, or goes on with a description.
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


def _outline(lines: Sequence[str]) -> list[Line]:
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
        (parent,) = _typed_lines([heading.strip("#*: ")])
        entries += [parent] if parent[2] or not children else []
        entries += [(c, under(parent[1], y or ""), text) for c, y, text in _typed_lines(children)]
    return entries


def _are_numbers(cells: Sequence[Label | None]) -> bool:
    filled = [cell_text(cell) for cell in cells if cell is not None]
    return bool(filled) and all(re.fullmatch(r"-?[\d.]+", text) for text in filled)
