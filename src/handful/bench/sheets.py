"""The accuracy of `classify` on whole sheets, beside the commonest label and a regression."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handful.actions.classify import classify_rows
from handful.actions.tasks import task_of
from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import grouped, markdown
from handful.bench.tasks import Tagged, tagged_rows
from handful.bench.whole_sheets import example_splits, sheet_files, write_rows
from handful.core.answers import Answer, AnswerKind, each_label
from handful.core.arrays import Floats
from handful.core.embedded import Embed, embed_uncached
from handful.core.errors import HandfulError, listed, option
from handful.core.labels import Label, ordered
from handful.core.predictions import PredictOptions
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.insight.evaluation import calibration_error
from handful.learning.checkpoints import frozen_encoder
from handful.learning.options import FitOptions
from handful.tables.context import contexts_in
from handful.tables.reader import Reader

NAMES, FIVE = "names", "five"  # Any other start is a number of random rows.
Cells = Mapping[str, str]
_BASELINES = ("commonest", "logistic")
_LOGISTIC_C = 100.0


@dataclass(frozen=True)
class Case:
    """One draw of examples, with the rows that are scored after learning from them."""

    examples: Sequence[Tagged]
    rest: Sequence[Tagged]  # Their labels are used only for scoring.
    labels: Sequence[Label]
    kind: AnswerKind
    contexts: Sequence[Cells] = ()  # The context cells of the examples, and then of the rest.
    languages: Sequence[str] = ()  # The language of each of the rest. No fit sees these.


@dataclass(frozen=True)
class Outcome:
    sheet: str
    method: str
    start: str
    overall: float  # Accuracy or, with several labels a row, micro F1.
    macro_f1: float
    ece: float | None
    seconds: float
    by_language: Sequence[float] = ()  # The accuracy on English rows, and on the others.


def run_sheets(
    folder: Path,
    names: Sequence[str],
    fittings: Sequence[FitOptions],
    starts: Sequence[str],
    split: str,
    draws: int,
    store: Store,
    context_columns: Sequence[str] = (),
) -> Iterator[Outcome]:
    if wrong := [start for start in starts if start not in (NAMES, FIVE) and not start.isdecimal()]:
        raise HandfulError(
            f"{option('start')} is {listed(wrong)}. Give {NAMES}, {FIVE} or a number of rows."
        )
    paths = [folder / name / f"{split}.jsonl" for name in names] or sheet_files(folder, split)
    code = code_digest("bench/sheets", "actions", "exchange", "project")
    for path, start, fitting in product(paths, starts, fittings):
        method = fitting.method
        identity = [method, fitting.encoder] if method in _BASELINES else identity_of(fitting)
        for draw, case in enumerate(_cases(path, start, draws, context_columns)):
            if method in _BASELINES and not case.examples:
                continue
            figures = store.result(
                f"{path.parent.name}: {method}, from {start}, draw {draw}",
                {"identity": identity, "code": code, "data": digest(vars(case))},
                partial(_measure, fitting, case, store.vectors),
            )
            yield Outcome(path.parent.name, method, start, **figures)


def sheets_table(outcomes: Sequence[Outcome]) -> str:
    """Tabulate each start and method. A cell has the accuracy or micro F1, and then macro F1."""
    sheets = list(dict.fromkeys(outcome.sheet for outcome in outcomes))
    rows = []
    for (start, method), group in grouped(outcomes, lambda o: (o.start, o.method)).items():
        means = {
            sheet: np.mean([(draw.overall, draw.macro_f1) for draw in draws], axis=0)
            for sheet, draws in grouped(group, lambda o: o.sheet).items()
        }
        cells = [_two_figures(means[sheet]) if sheet in means else "–" for sheet in sheets]
        is_complete = len(means) == len(sheets)
        cells.append(_two_figures(np.mean(list(means.values()), axis=0)) if is_complete else "–")
        errors = [o.ece for o in group if o.ece is not None]
        error = f"{np.mean(errors):.3f}" if errors else "–"
        rows.append([start, method, *cells, error, f"{max(o.seconds for o in group):.0f}"])
    return markdown(["From", "Method", *sheets, "Mean", "Calibration error", "Most seconds"], rows)


def _two_figures(shares: Floats) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def languages_table(outcomes: Sequence[Outcome]) -> str:
    """Tabulate the accuracy on English rows and on the others, for each sheet and start."""
    groups = grouped([o for o in outcomes if o.by_language], lambda o: (o.sheet, o.start))
    if not groups:
        raise HandfulError('No sheet has both "en" and other values in a column "language".')
    rows = [
        [*key, *(f"{100 * mean:.1f}" for mean in np.mean([o.by_language for o in group], axis=0))]
        for key, group in groups.items()
    ]
    return markdown(["Sheet", "From", "English rows", "Other rows"], rows)


class _Row(NamedTuple):
    tagged: Tagged
    cells: Cells
    language: str


def _read(path: Path, context_columns: Sequence[str]) -> list[_Row]:
    sheet = Reader().texts(path)
    sheet = Reader(kind=AnswerKind("labels" in sheet.table.columns)).with_labels(sheet)
    rows = zip(
        sheet.texts,
        sheet.labels,
        contexts_in(sheet.table, ["language", *context_columns]),
        strict=True,
    )
    return [
        _Row(tagged, dict(zip(context_columns, cells, strict=True)), language)
        for text, answer, (language, *cells) in rows
        for tagged in tagged_rows([text], [answer])
    ]


def _cases(path: Path, start: str, draws: int, context_columns: Sequence[str]) -> Iterator[Case]:
    """Yield the draws of examples for a start. The model is given the name of every label."""
    rows = _read(path, context_columns)

    def case(examples: Sequence[_Row], rest: Sequence[_Row]) -> Case:
        every_row = [*examples, *rest]
        answers = [row.tagged[1] for row in every_row]
        return Case(
            examples=[row.tagged for row in examples],
            rest=[row.tagged for row in rest],
            labels=ordered(chain.from_iterable(answers)),
            kind=AnswerKind.of(any(len(tags) != 1 for tags in answers)),
            contexts=[row.cells for row in every_row] if context_columns else [],
            languages=[row.language for row in rest],
        )

    if start == NAMES:
        yield case([], rows)
    elif start == FIVE:
        for drawn in sorted(path.parent.glob("k5-s*.jsonl"))[:draws]:
            if drawn.stat().st_size:
                yield case(_read(drawn, context_columns), rows)
    else:
        for examples, rest in example_splits(rows, int(start), draws):
            yield case(examples, rest)


def _measure(fitting: FitOptions, case: Case, embed: Embed) -> Figures:
    from sklearn.metrics import f1_score

    began = time.perf_counter()
    answer = {"commonest": _commonest, "logistic": _logistic}.get(fitting.method, _classify)
    answers, confidences = answer(fitting, case, embed)
    seconds = time.perf_counter() - began
    truth = np.array([[label in tags for label in case.labels] for _, tags in case.rest])
    chosen = np.array([[label in tags for label in case.labels] for tags in answers])
    right = (truth == chosen).all(axis=1)
    present = (truth | chosen).any(axis=0)
    is_english = np.array([language == "en" for language in case.languages], bool)
    by_language = []
    if is_english.any() and not is_english.all():
        by_language = [float(right[is_english].mean()), float(right[~is_english].mean())]
    micro = f1_score(truth, chosen, average="micro", zero_division=0)
    return {
        "overall": float(right.mean() if case.kind.is_single else micro),
        "macro_f1": float(f1_score(truth, chosen, average=None, zero_division=0)[present].mean()),
        "ece": calibration_error(np.array(confidences), right * 1.0) if confidences else None,
        "seconds": seconds,
        "by_language": by_language,
    }


# Each row's predicted labels, and each row's confidence if the method gives one.
Answers = tuple[Sequence[Sequence[Label]], list[float]]


def _classify(fitting: FitOptions, case: Case, embed: Embed) -> Answers:
    """Run `classify` on a sheet in which only the examples have labels."""
    rows: list[dict[str, object]] = [
        {"text": text, "label": case.kind.plain(Answer.of(tags))} for text, tags in case.examples
    ]
    rows += [{"text": text, "label": None} for text, _ in case.rest]
    options = dict(vars(fitting))
    if case.contexts:
        rows = [{**row, **cells} for row, cells in zip(rows, case.contexts, strict=True)]
        options["context_column"] = list(case.contexts[-1])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sheet.jsonl")
        write_rows(path, rows)
        request = Request(Reader(), case.kind, None, [*map(str, case.labels)], options)
        work = open_work(path, request)
    embed = embed if fitting.method == "instant" else embed_uncached
    ((_, predictions),) = classify_rows([task_of(work, work.dataset)], PredictOptions(), embed)
    predictions = predictions[len(case.examples) :]
    answers = [each_label(case.kind.read(p.label)) for p in predictions]
    return answers, [p.confidence or 0.0 for p in predictions]


def _commonest(fitting: FitOptions, case: Case, embed: Embed) -> Answers:
    """Give every row the commonest true label of the scored rows, which this baseline is told."""
    ((label, _),) = Counter(label for _, tags in case.rest for label in tags).most_common(1)
    return [[label]] * len(case.rest), []


def _logistic(fitting: FitOptions, case: Case, embed: Embed) -> Answers:
    from sklearn.linear_model import LogisticRegression

    encoder = frozen_encoder(fitting)
    example_vectors = embed(encoder, [text for text, _ in case.examples]).vectors()
    test_vectors = embed(encoder, [text for text, _ in case.rest]).vectors()

    def predict(targets: Sequence[int]) -> list[int]:
        if len({*targets}) == 1:
            return [targets[0]] * len(test_vectors)
        head = LogisticRegression(C=_LOGISTIC_C, max_iter=1000).fit(example_vectors, targets)
        return list(head.predict(test_vectors))

    if case.kind.is_single:
        places = predict([case.labels.index(tags[0]) for _, tags in case.examples])
        return [[case.labels[at]] for at in places], []
    chosen = np.array([predict([y in tags for _, tags in case.examples]) for y in case.labels]).T
    return [[case.labels[at] for at in np.flatnonzero(row).tolist()] for row in chosen], []
