"""Conventions in the exports of annotation tools: ids, rejected labels, and a row per label."""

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
    """Return the positions of the columns that are named as ids, the likeliest first.

    The ids of the answer itself come before those of other things. A bare noun such as "response"
    may head prose or people's names, so it comes last, and counts only if no cell has a space.
    """
    answer_ids, other_ids, bare_nouns = [], [], []
    for at, match in enumerate(map(match_id_name, columns)):
        if not match:
            continue
        if match["noun"]:
            if not any(" " in cell_text(row.cells[at]) for row in rows):
                bare_nouns.append(at)
        elif match["answer"]:
            answer_ids.append(at)
        else:
            other_ids.append(at)
    return [*answer_ids, *other_ids, *bare_nouns]


def refused_rows(table: Table) -> set[int]:
    """Return the numbers of the rows whose proposed label a person rejected or ignored."""
    keys = [*map(name_key, table.columns)]
    for at in (at for at, key in enumerate(keys) if key in ("answer", "decision", "verdict")):
        cells = {row.number: cell_text(row.cells[at]) for row in table.rows}
        verdicts = {number: name_key(cell).rstrip(".") for number, cell in cells.items()}
        given = [*filter(None, verdicts.values())]
        if 2 * sum(word in _VERDICTS for word in given) > len(given):
            return {number for number, word in verdicts.items() if not _VERDICTS.get(word, True)}
    return set()


def with_rows_joined(sheet: Sheet) -> Sheet:
    """Fill in the sheet's `repeats`, for tools that write one row for each label of an answer."""
    table, labels = sheet.table, sheet.labels
    # Only the answer's own id will do. The id of a code would separate one answer's rows, and the
    # id of a shop would join two people's answers.
    names = enumerate(map(match_id_name, table.columns))
    ids = [at for at, name in names if name and name["answer"]]
    ids = [at for at in ids if table.columns[at] not in sheet.text_columns]
    rows_by_answer = defaultdict(list)
    for at, (row, text) in enumerate(zip(table.rows, sheet.texts, strict=True)):
        if each_label(labels[at]) and text:
            rows_by_answer[text, *(cell_text(row.cells[place]) for place in ids)].append(at)
    split_answers = [
        rows for rows in rows_by_answer.values() if len({labels[at] for at in rows}) > 1
    ]
    if not split_answers:
        return sheet
    example = quoted(sheet.texts[split_answers[0][0]])
    summary = f"{counted(len(split_answers), 'text')} on several rows, such as {example}"
    if not ids:
        note(
            f"{table.name} has {summary}. Each row counts. If they are one answer, add a column id."
        )
        return sheet
    note(f"{table.name} has {summary}, with one id. Each is one answer, with all its rows' labels.")
    repeats = {at: rows[0] for rows in split_answers for at in rows[1:]}
    return replace(sheet, repeats=repeats)
