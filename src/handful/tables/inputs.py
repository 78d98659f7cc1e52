"""Validating what Python callers pass: lists, arrays, pandas columns and mappings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.answers import Answer, AnswerKind, each_label
from handful.core.audit import Audit
from handful.core.cutting import ColumnText
from handful.core.dataset import Dataset
from handful.core.entities import marked
from handful.core.errors import HandfulError, counted, quoted
from handful.core.gathering import Background
from handful.core.labels import Label, as_label, is_missing, require_no_indicators
from handful.core.notices import warn
from handful.core.tones import read_details, with_mappings
from handful.tables.label_cells import cell_value, parse_labels
from handful.tables.table import Table


def as_texts(values: Any, name: str = "X") -> list[str]:
    """Return the values as texts. A missing value becomes "", so that the rows stay aligned."""
    return [_as_text(value, name, row) for row, value in enumerate(_column(values, name))]


def as_labels(values: Any, kind: AnswerKind) -> list[Answer | None]:
    """Return the answer in each entry of `y`, or None where a text is unlabelled."""
    if len(getattr(values, "shape", ())) == 2:
        require_no_indicators(np.asarray(values))
    values = list(_column(values, "y"))
    require_no_indicators(values)
    answers = []
    for row, value in enumerate(values):
        try:
            answers.append(_as_answer(value, kind))
        except HandfulError as error:
            raise HandfulError(f"y[{row}]: {error.message}") from error
    return answers


def _as_answer(value: Any, kind: AnswerKind) -> Answer | None:
    """Read one entry of `y`.

    With several labels a row, it may be a mapping: either of each label to its tone, or with the
    keys `labels`, `tones` and `passages`.
    """
    if isinstance(value, Mapping) and not kind.is_single:
        if isinstance(value.get("labels"), str | None):
            value = {"labels": [*value], "tones": value}
        answer = kind.read(value["labels"])
        return answer and with_mappings(answer, value.get("tones"), value.get("passages"))
    if not kind.has_tones:
        return kind.read(value)
    if isinstance(value, str):
        value = parse_labels([cell_value(value)], kind)
    answer = kind.read(value)
    return answer and read_details(answer, True)


def as_dataset(X: Any, y: Any, kind: AnswerKind = AnswerKind.ONE) -> Dataset:
    """Read two columns, or a mapping of each label to its texts."""
    if isinstance(X, Mapping) and y is None:
        rows = [(text, key) for key, texts in X.items() for text in as_texts(texts, f"X[{key!r}]")]
        texts, answers = [text for text, _ in rows], [kind.read(key) for _, key in rows]
        selections = dict.fromkeys(range(len(rows)), "quota")
        return Dataset.of(texts, answers, kind=kind, selections=selections)
    texts = as_texts(X)
    if y is None:
        return Dataset.of(texts, kind=kind)
    if any(isinstance(each, set | frozenset) for each in (X, y)):
        raise HandfulError("A set has no order, so texts and labels cannot be paired. Pass lists.")
    answers = as_labels(y, kind)
    if len(texts) != len(answers):
        raise HandfulError(
            f"There are {counted(len(texts), 'text')} but {counted(len(answers), 'label')}. y must "
            "have an entry for each text, and None where it has no label."
        )
    labels = {label for answer in answers for label in each_label(answer)}
    if kind.is_single and -1 in labels and labels - {-1, 1}:
        warn("-1 is taken as a label. If it marks an unlabelled text, pass None in its place.")
    return Dataset.of(texts, answers, kind=kind)


def with_audit_of(dataset: Dataset, audit: object, name: str) -> Dataset:
    """Return the dataset with the audit that was passed as the argument `name`.

    None stands for an audit that has not begun.
    """
    audit = Audit() if audit is None else audit
    if not isinstance(audit, Audit) or max([*audit.sample, *audit.before, -1]) >= len(dataset.ids):
        raise HandfulError(
            f"{name} is not an audit of these texts. Pass what `handful.audit` gave for them."
        )
    return replace(dataset, audit=audit)


def as_answers_of(texts: Sequence[str], answers: Any) -> dict[str, Any]:
    """Map each text to the answer that another model gave it, leaving out those that have none."""
    if len(cells := [*_column(answers, "teacher_column")]) != len(texts):
        raise HandfulError("teacher_column must have an entry for each text, or None.")
    cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]
    return {text: cell for text, cell in zip(texts, cells, strict=True) if not is_missing(cell)}


def as_columns(columns: Any, count: int) -> Table:
    """Read what `as_table` takes, or a dict of columns, as a table of exactly `count` rows."""
    if not isinstance(columns, Mapping):
        table = as_table(columns, "columns")
        sizes = {"columns": table.size}
    else:
        cells = {
            str(name): [*map(_as_cell, _column(values, name))] for name, values in columns.items()
        }
        rows = zip(*cells.values(), strict=False) if cells else [()] * count
        table = Table.of("columns", [*cells], rows)
        sizes = {name: len(values) for name, values in cells.items()}
    for name, size in sizes.items():
        if size != count:
            raise HandfulError(
                f"{name} has {size:,} entries. Give one for each of the {count:,} texts."
            )
    return table


def as_table(rows: Any, name: str) -> Table:
    """Read a pandas or Polars data frame, or a list of dicts, as a table."""
    if hasattr(rows, "columns"):
        rows = rows.to_dicts() if hasattr(rows, "to_dicts") else rows.to_dict("records")
    if not isinstance(rows, Sequence) or not all(isinstance(row, Mapping) for row in rows):
        raise HandfulError(
            "Pass a file's path, a data frame, or a list of dicts, one for each row."
        )
    columns = [*{column: None for row in rows for column in row}]
    cells = ([_as_cell(row.get(column)) for column in columns] for row in rows)
    return Table.of(name, [*map(str, columns)], cells)


def _as_cell(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if is_missing(value):
        return None
    return value.to_pydatetime() if hasattr(value, "to_pydatetime") else value


def as_background(background: Any) -> Background:
    """Read a pair of texts and labels, or a mapping of each label to one text or several."""
    if isinstance(background, Mapping):
        texts_by_label = {
            label: [texts] if isinstance(texts, str) else texts
            for label, texts in background.items()
        }
        background = texts_by_label, None
    if not isinstance(background, tuple | list) or len(background) != 2:
        raise HandfulError(
            f"background is a {type(background).__name__}. Pass a pair (texts, labels), or a "
            "mapping of each label to its texts."
        )
    dataset = as_dataset(*background)
    return dataset.texts, dataset.answers


def as_descriptions(descriptions: Any) -> dict[Label, str]:
    if not hasattr(descriptions, "items"):
        raise HandfulError(
            f"descriptions is a {type(descriptions).__name__}. Pass a mapping, such as "
            '{"billing": "Invoices and charges"}.'
        )
    return {
        label: _as_text(text, "descriptions", key)
        for key, text in descriptions.items()
        if (label := as_label(key)) is not None
    }


def as_aliases(names: Any) -> dict[Label, str]:
    """Read `label_names`: a mapping of labels to names, or a list of the names of 0, 1, 2..."""
    named = names if isinstance(names, Mapping) else dict(enumerate(_column(names, "label_names")))
    return as_descriptions(named)


def as_names(values: Any, name: str) -> list[Label]:
    """Return the values as labels, and refuse any that is missing."""
    labels = [as_label(value) for value in _column(values, name)]
    if None in labels:
        raise HandfulError(f"{name} holds a blank label. Give each label a name.")
    return [label for label in labels if label is not None]


def as_renames(names: Any) -> list[tuple[Label, Label]]:
    if not isinstance(names, Mapping):
        raise HandfulError(f'rename is a {type(names).__name__}. Pass a mapping: {{"old": "new"}}.')
    return list(zip(as_names([*names], "rename"), as_names(names.values(), "rename"), strict=True))


def _column(values: Any, name: str) -> Iterable[Any]:
    """Return the entries of a one-column argument, or an object for each row of entity pairs."""
    if isinstance(values, str):
        raise HandfulError(f"{name} is one string. Pass a list: [{quoted(values)}].")
    if isinstance(values, Mapping | bytes) or not isinstance(values, Iterable):
        raise HandfulError(
            f"{name} is a {type(values).__name__}. Pass a list, an array or a pandas column."
        )
    shape = getattr(values, "shape", None)
    if shape is None or len(shape) == 1:
        return values
    if {"text", "head", "tail"} <= set(getattr(values, "columns", ())):
        frame: Any = values
        rows = zip(frame["text"], frame["head"], frame["tail"], strict=True)
        return [{"text": text, "head": head, "tail": tail} for text, head, tail in rows]
    if len(shape) != 2 or shape[1] != 1:
        raise HandfulError(
            f"{name} has the shape {shape}, but must be one column. Select a column, or join "
            "several into one."
        )
    array = np.asarray(values) if hasattr(values, "to_series") else np.asarray(values, object)
    return array[:, 0]


def _as_text(value: Any, name: str, row: object) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, Mapping) and "text" in value:
        text = _as_text(value["text"], name, row)
        try:
            return marked(text, value.get("head"), value.get("tail"))
        except HandfulError as error:
            raise HandfulError(f"{name}[{row!r}]: {error.message}") from error
    if isinstance(value, ColumnText):
        return value
    # Numbers are accepted because pandas reads the text "404" as one.
    if isinstance(value, str | int | float | np.number):
        return str(value)
    raise HandfulError(
        f"{name}[{row!r}] is a {type(value).__name__}, not a text. Pass strings, and None where "
        "there is no text."
    )
