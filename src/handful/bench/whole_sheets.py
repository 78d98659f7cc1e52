"""Fully labelled sheets, and the running and tabulating of the benchmarks that use them."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import figure_or_dash, grouped, markdown
from handful.core.answers import Answer, AnswerKind
from handful.core.arrays import Mask
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.notices import suppress_notices
from handful.learning.options import FitOptions
from handful.tables.reader import Reader
from handful.tables.splits import Columns

Row = TypeVar("Row")


@dataclass(frozen=True)
class WholeSheet:
    """A sheet with the true answer to every row. `groups` holds one more column, if asked for."""

    name: str
    texts: Sequence[str]
    answers: Sequence[Answer]
    groups: Sequence[str] = ()
    kind: AnswerKind = AnswerKind.ONE

    def select(self, rows: Sequence[int]) -> "WholeSheet":
        texts, answers = [self.texts[at] for at in rows], [self.answers[at] for at in rows]
        groups = [self.groups[at] for at in rows if self.groups]
        return replace(self, texts=texts, answers=answers, groups=groups)

    def shuffled(self, random: np.random.Generator, most: int | None = None) -> "WholeSheet":
        return self.select(random.permutation(len(self.texts))[:most].tolist())

    def truth(self) -> Mask:
        """Return a mask of shape [rows, labels], with the labels in the order that they occur."""
        labels = dict.fromkeys(label for answer in self.answers for label in answer.labels)
        return np.array([[label in answer.labels for label in labels] for answer in self.answers])


@dataclass(frozen=True)
class Outcome:
    sheet: str
    draw: int
    figures: Figures


Measure = Callable[[WholeSheet, FitOptions, Embed], Figures]


def label_names(answers: Iterable[Answer]) -> list[str]:
    return sorted({str(label) for answer in answers for label in answer.labels})


def as_rows(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Turn named columns into rows that map each name to a cell."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_rows(path: Path, rows: Iterable[object]) -> None:
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")


def sheet_files(folder: Path, split: str) -> list[Path]:
    """Return the file of this split in each of the folder's subfolders."""
    if not (files := sorted(folder.glob(f"*/{split}.jsonl"))):
        raise HandfulError(f"{folder} holds no sheet. Give each a folder with {split}.jsonl in it.")
    return files


def example_splits(rows: list[Row], size: int, draws: int) -> Iterator[tuple[list[Row], list[Row]]]:
    """Yield up to `draws` disjoint sets of `size` examples, each with the remaining rows.

    A sheet is in random order, so each run of its rows is a random sample.
    """
    starts = range(0, len(rows) - size, size)[:draws] if size else [0]
    for start in starts:
        yield rows[start : start + size], rows[:start] + rows[start + size :]


def read_sheets(
    paths: Sequence[Path], split: str, label_column: str = "", empty: str = "", by: str = ""
) -> Iterator[WholeSheet]:
    """Read each path, which is either a sheet or a folder with a subfolder for each sheet.

    A row without a label gets the label `empty`, if that is given. `by` names the column of groups.
    """
    names: dict[Path, str] = {}
    for path in paths:
        if path.is_file():
            names[path] = str(path)
        else:
            names |= {file: file.parent.name for file in sheet_files(path, split)}
    uses = Counter(names.values())
    for file, name in names.items():
        # A table would average two sheets with one name, so those are named by their paths.
        yield read_sheet(file, name if uses[name] == 1 else str(file), label_column, empty, by)


def read_sheet(
    file: Path, name: str, label_column: str = "", empty: str = "", by: str = ""
) -> WholeSheet:
    reader = Reader(label_columns=[label_column] if label_column else [], kind=AnswerKind.SEVERAL)
    sheet = reader.texts(file)
    # A column called "label" holds a single label, even if a cell has a comma in it.
    columns = sheet.table.columns
    has_tones = "tones" in columns
    reader = replace(reader, kind=AnswerKind.of("label" not in columns, has_tones))
    sheet = reader.with_labels(sheet)
    unlabelled = Answer((empty,) if empty else ())
    answers = [answer or unlabelled for answer in sheet.labels]
    has_several = {len(answer.labels) for answer in answers} != {1}
    by_columns = Columns(sheet.table).split([by] if by else [], {}, None, None, None).by
    groups = [column.groups[code] for column in by_columns for code in column.codes]
    return WholeSheet(name, sheet.texts, answers, groups, AnswerKind.of(has_several, has_tones))


def run_draws(
    sheets: Sequence[WholeSheet],
    measure: Measure,
    settings: object,
    encoder: str,
    draws: int,
    store: Store,
) -> Iterator[Outcome]:
    """Measure each sheet with each draw's seed. `settings` identify `measure` in the store."""
    code = code_digest("actions", "bench", "exchange", "insight", "project", "teacher", "workbench")

    def run(sheet: WholeSheet, fitting: FitOptions) -> Figures:
        with suppress_notices():
            return measure(sheet, fitting, store.vectors)

    for sheet in sheets:
        data = digest(vars(sheet))
        for draw in range(draws):
            fitting = FitOptions(encoder=encoder, seed=draw)
            key = {"code": code, "fit": identity_of(fitting), "draw": draw}
            key |= {"settings": settings, "data": data}
            figures = store.result(f"{sheet.name}, draw {draw}", key, partial(run, sheet, fitting))
            yield Outcome(sheet.name, draw, figures)


def means_table(outcomes: Sequence[Outcome]) -> str:
    """Tabulate each sheet's mean figures over its draws, and their means over the sheets."""
    means: dict[str, dict[str, float]] = {}
    for sheet, draws in grouped(outcomes, lambda outcome: outcome.sheet).items():
        means[sheet] = _means([draw.figures for draw in draws])
    overall = _means(means.values())
    rows = [
        [sheet, *(figure_or_dash(figures.get(name), ".1f") for name in overall)]
        for sheet, figures in [*means.items(), ("Mean", overall)]
    ]
    return markdown(["Sheet", *overall], rows)


def _means(measurements: Iterable[Figures]) -> dict[str, float]:
    """Average each figure over those measurements that have it."""
    values = defaultdict(list)
    for figures in measurements:
        for name, value in figures.items():
            values[name].append(value)
    return {name: float(np.mean(each)) for name, each in values.items()}
