"""Storing a teacher's answers in a column of the sheet, so that it is not asked again."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from handful.core.answers import Answer, AnswerKind, Detail, each_label
from handful.core.embedded import text_key
from handful.core.labels import Label
from handful.core.tones import without_tone
from handful.tables.label_cells import answer_cell, cell_value, labels_with_separators, parse_labels
from handful.tables.names import TEACHER
from handful.tables.table import Row, Table, cell_text

_HIDDEN = re.compile(r"hidden (\w{4})((?:-\w{6})*)")


def with_hint_column(
    table: Table,
    question: str,
    hints: Sequence[Answer | None],
    kind: AnswerKind,
    waiting: Collection[int],
) -> Table:
    """Return the table with a column of the teacher's answers to this question.

    In the `waiting` rows of an audit, each label is hashed, since it would sway the person.
    """
    name, numbers = _column_name(question), [row.number for row in table.rows]
    cells = {
        number: _hide(hint, number) if at in waiting else answer_cell(hint, kind)
        for at, (number, hint) in enumerate(zip(numbers, hints, strict=True))
        if hint is not None
    }
    if not cells and name not in table.columns:
        return table
    place = table.columns.index(name) if name in table.columns else len(table.columns)
    table = table.with_column(place, name, lambda row: cells.get(row.number))
    return replace(table, rows=[*table.rows])


def hints_in(table: Table, question: str, labels: Mapping[str, Label]) -> Iterator[Answer | None]:
    """Yield the teacher's answer for each row, or None if it has none or an unknown label.

    `labels` maps every name that a label has had to that label.
    """
    column = _column_name(question)
    if column not in table.columns:
        return iter([None] * table.size)
    place, whole = table.columns.index(column), labels_with_separators([*labels])

    def read(row: Row) -> Answer | None:
        cell = cell_value(row.cells[place])
        if cell is None:
            return None
        text, known = cell_text(cell), labels
        if hidden := _HIDDEN.fullmatch(text):
            salt, names = hidden[1], hidden[2].split("-")[1:]
            known = {_hash(salt, name): label for name, label in labels.items()}
        else:
            parsed = [text] if text in labels else parse_labels([cell], AnswerKind.SEVERAL, whole)
            names = [*map(cell_text, parsed if isinstance(parsed, list) else [parsed])]
        pairs = [(name, None) if name in known else without_tone(name) for name in names]
        if not all(name in known for name, _ in pairs):
            return None
        return Answer.with_details((known[name], Detail(tone)) for name, tone in pairs)

    return map(read, table.rows)


def _column_name(question: str) -> str:
    return TEACHER + re.sub(r"\s+", "_", question.strip().casefold())


def _hide(hint: Answer, number: int) -> str:
    salt = text_key(str(number)).hex()[:4]
    return "-".join([f"hidden {salt}", *(_hash(salt, str(label)) for label in each_label(hint))])


def _hash(salt: str, name: str) -> str:
    return text_key(salt + name).hex()[:6]
