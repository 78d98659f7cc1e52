"""What annotation and coding tools mean by their rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from handful.core.answers import each_label
from handful.core.errors import counted, quoted
from handful.core.notices import note
from handful.tables.names import match_id_name, name_key
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text

_VERDICTS = {"accept": True, "accepted": True, "reject": False, "rejected": False, "ignore": False}


def id_places(columns: Sequence[str], rows: Sequence[Row]) -> list[int]:
    """Find the columns that are named as ids, with those of the answer itself first.

    A bare noun such as "response" may head prose or people's names, so it comes last, and counts
    only if no cell has a space.
    """
    ranked = []
    for at, name in enumerate(map(match_id_name, columns)):
        if name and not (name["noun"] and any(" " in cell_text(row.cells[at]) for row in rows)):
            ranked.append((bool(name["noun"]), not name["answer"], at))
    return [at for *_, at in sorted(ranked)]


def refused_rows(table: Table) -> set[int]:
    """The numbers of the rows whose proposed label a person rejected, or passed over."""
    keys = [*map(name_key, table.columns)]
    for at in (at for at, key in enumerate(keys) if key in ("answer", "decision", "verdict")):
        cells = {row.number: cell_text(row.cells[at]) for row in table.rows}
        verdicts = {number: name_key(cell).rstrip(".") for number, cell in cells.items()}
        given = [*filter(None, verdicts.values())]
        if 2 * sum(word in _VERDICTS for word in given) > len(given):
            return {number for number, word in verdicts.items() if not _VERDICTS.get(word, True)}
    return set()


def with_rows_joined(sheet: Sheet) -> Sheet:
    """Where a tool writes a row for each label of an answer, mark the rows that repeat one."""
    table, labels = sheet.table, sheet.labels
    # The id of a code would part one answer's rows, and that of a store would join two answers.
    names = enumerate(map(match_id_name, table.columns))
    ids = [at for at, name in names if name and name["answer"]]
    ids = [at for at in ids if table.columns[at] not in sheet.text_columns]
    same = defaultdict(list)
    for at, (row, text) in enumerate(zip(table.rows, sheet.texts, strict=True)):
        if each_label(labels[at]) and text:
            same[text, *(cell_text(row.cells[place]) for place in ids)].append(at)
    split = [rows for rows in same.values() if len({labels[at] for at in rows}) > 1]
    if not split:
        return sheet
    example = quoted(sheet.texts[split[0][0]])
    some = f"{counted(len(split), 'text')} on several rows, such as {example}"
    if not ids:
        note(f"{table.name} has {some}. Each row counts. If they are one answer, add a column id.")
        return sheet
    note(f"{table.name} has {some}, with one id. Each is one answer, with all its rows' labels.")
    repeats = {at: rows[0] for rows in split for at in rows[1:]}
    return replace(sheet, repeats=repeats)
