"""Whole labelled sheets, for the benchmarks of counts and findings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import markdown
from handful.core.answers import Answer, AnswerKind
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.notices import suppress_notices
from handful.learning.options import FitOptions
from handful.tables.reader import Reader
from handful.tables.splits import Columns


@dataclass(frozen=True)
class WholeSheet:
    """`groups` holds a column of its own, if one was asked for."""

    name: str
    texts: Sequence[str]
    answers: Sequence[Answer]
    groups: Sequence[str] = ()
    kind: AnswerKind = AnswerKind.ONE

    def select(self, rows: Sequence[int]) -> "WholeSheet":
        texts, answers = [self.texts[at] for at in rows], [self.answers[at] for at in rows]
        groups = [self.groups[at] for at in rows if self.groups]
        return replace(self, texts=texts, answers=answers, groups=groups)


@dataclass(frozen=True)
class Outcome:
    sheet: str
    draw: int
    figures: Figures


Measure = Callable[[WholeSheet, FitOptions, Embed], Figures]


def read_sheets(
    paths: Sequence[Path],
    split: str,
    label_column: str = "",
    empty: str = "",
    by: str = "",
    kind: AnswerKind = AnswerKind.SEVERAL,
) -> Iterator[WholeSheet]:
    """A path is a sheet, or holds a folder for each. Rows without a label get the `empty` one."""
    reader = Reader(label_columns=[label_column] if label_column else [], kind=kind)
    for path in paths:
        if not (files := [path] if path.is_file() else sorted(path.glob(f"*/{split}.jsonl"))):
            raise HandfulError(f"{path} is no sheet, and has no folder with {split}.jsonl in it.")
        for file in files:
            sheet = reader.texts(file)
            # A column called "label" holds one, even if it has a comma in it.
            columns = sheet.table.columns
            own_kind = AnswerKind.of(kind and "label" not in columns, kind and "tones" in columns)
            sheet = replace(reader, kind=own_kind).with_labels(sheet)
            answers = [answer or Answer((empty,) * bool(empty)) for answer in sheet.labels]
            has_several = {len(answer.labels) for answer in answers} != {1}
            by_columns = Columns(sheet.table).split([by] if by else [], {}, None, None, None).by
            groups = [column.groups[code] for column in by_columns for code in column.codes]
            name = str(path) if file == path else file.parent.name
            yield WholeSheet(
                name, sheet.texts, answers, groups, AnswerKind.of(has_several, own_kind.has_tones)
            )


def run_draws(
    sheets: Sequence[WholeSheet],
    measure: Measure,
    settings: object,
    encoder: str,
    draws: int,
    store: Store,
) -> Iterator[Outcome]:
    """Measure each sheet with each draw's seed. `settings` are those of `measure`."""
    code = code_digest("actions", "bench", "exchange", "insight", "project", "teacher", "workbench")
    for sheet in sheets:
        for draw in range(draws):
            fitting = FitOptions(encoder=encoder, seed=draw)
            key = {"code": code, "fit": identity_of(fitting), "draw": draw, "settings": settings}

            def run(sheet: WholeSheet = sheet, fitting: FitOptions = fitting) -> Figures:
                with suppress_notices():
                    return measure(sheet, fitting, store.vectors)

            key["data"] = digest(vars(sheet))
            yield Outcome(sheet.name, draw, store.result(f"{sheet.name}, draw {draw}", key, run))


def means_table(outcomes: Sequence[Outcome]) -> str:
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        for name, value in outcome.figures.items():
            values[outcome.sheet][name].append(value)
    for own in [*values.values()]:
        for name, each in own.items():
            values["Mean"][name].append(float(np.mean(each)))
    names = [*values["Mean"]]
    rows = [
        [sheet, *(f"{np.mean(own[name]):.1f}" if own[name] else "–" for name in names)]
        for sheet, own in values.items()
    ]
    return markdown(["Sheet", *names], rows)
