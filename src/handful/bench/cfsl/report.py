"""The tables, and the paired differences that judge the paper's claims, from records alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from handful.bench.cfsl.profiles import TABLE_SETTINGS, WIKI_1000
from handful.bench.cfsl.published import DATASETS, SHOTS, published
from handful.bench.records import Record, changes_text
from handful.bench.statistics import paired_gain
from handful.bench.tables import grouped, markdown

_LEGEND = (
    "## Mar and Liu\n\n"
    "Accuracy in points, as the mean over support sets, with the paper's in brackets.\n"
    "A difference is paired by data set and support set, and has its 95% interval."
)
_TITLES = {
    "default": "Handful's default, without background",
    "2": "Table 2: one example of each background label",
    "4": "Table 4: full supervision, without background",
    "5": "Table 5: five examples of each background label",
    "6": "Table 6: episodic learners, meta-trained on all chunks of the background",
    "sweep": "Cat2Vec by the number of background pages",
}
_METHOD_ORDER = ("xent", "distil", "nce", "supcon", "nca", "cat2vec", "protonet", "induction")
_SEARCHED = ("score", "negatives", "sample_negatives", "new_learning_rate")  # for each loss apart


@dataclass(frozen=True)
class Result:
    table: str
    encoder: str
    method: str
    dataset: str
    shots: int
    pages: int
    draw: int
    accuracy: float
    seconds: float  # of the fit
    split: str
    changes: str  # the departures from the paper's settings
    silhouette: float | None

    @property
    def model(self) -> str:
        name = self.encoder.rpartition("/")[2]
        return f"{name} ({self.changes})" if self.changes else name

    @property
    def footing(self) -> tuple[str, int, frozenset[str]]:
        """What two losses must share to be compared like for like."""
        changes = filter(None, self.changes.split(", "))
        shared = frozenset(each for each in changes if each.partition("=")[0] not in _SEARCHED)
        return self.encoder, self.pages, shared


def results_of(records: Iterable[Record]) -> list[Result]:
    """In the order of the paper's rows and columns."""
    results = []
    for record in records:
        recipe, case, figures = record.recipe, record.case, record.figures
        if case["table"] not in _TITLES:
            continue
        given = TABLE_SETTINGS.get(case["table"], {})
        changes = {name: v for name, v in recipe.changes.items() if given.get(name) != v}
        if case["table"] == "sweep" and changes.pop("min_steps", None):
            changes.pop("epochs", None)  # the two only make the steps equal at every size
        method = recipe.method
        if method == "instant" and changes.pop("name_weight", None) is None:
            method = "instant+names"
        results.append(
            Result(
                encoder=recipe.encoder,
                method=method,
                changes=changes_text(changes),
                accuracy=figures["accuracy"],
                seconds=figures["seconds"],
                silhouette=figures.get("silhouette"),
                **{name: value for name, value in case.items() if name != "data"},
            )
        )
    return sorted(results, key=_place)


def sweep_of(results: Sequence[Result]) -> list[Result]:
    """With table 2's run of Cat2Vec for any model whose sweep leaves that size to it."""
    sweep = [result for result in results if result.table == "sweep"]
    done = {(result.model, result.pages) for result in sweep}
    draws = {(result.model, result.draw) for result in sweep}
    sweep += [
        r
        for r in results
        if (r.table, r.method, r.shots) == ("2", "cat2vec", 5)
        and (r.model, r.draw) in draws
        and (r.model, r.pages) not in done
    ]
    return sorted(sweep, key=_place)


def cfsl_tables(results: Sequence[Result]) -> str:
    parts = [_LEGEND]
    for split, of_split in sorted(grouped(results, lambda r: r.split).items(), reverse=True):
        where = "" if split == "test" else ", on held-out training rows"
        for table, title in _TITLES.items():
            if own := [result for result in of_split if result.table == table]:
                text = _sweep(sweep_of(of_split)) if table == "sweep" else _table(own)
                parts.append(f"### {title}{where}\n\n{text}")
        if leads := _leads(of_split):
            parts.append(f"### Cat2Vec's lead{where}\n\n{leads}")
    return "\n\n".join(parts)


def _place(r: Result) -> tuple[Any, ...]:
    method = (*_METHOD_ORDER, r.method).index(r.method), r.method
    model = () if r.table == "6" else (r.encoder, len(r.changes), r.changes)
    return model, method, r.pages, DATASETS.index(r.dataset), r.shots, r.draw


def _table(results: Sequence[Result]) -> str:
    by_shots = results[0].table == "2"
    columns = sorted({(DATASETS.index(r.dataset), r.shots) for r in results})
    header = [DATASETS[at] + f" {shots}" * by_shots for at, shots in columns]
    rows = []
    for (model, method), own in grouped(results, lambda r: (r.model, r.method)).items():
        cells = grouped(own, lambda r: (DATASETS.index(r.dataset), r.shots))
        seconds = f"{np.median([r.seconds for r in own]):.1f}"
        rows.append(
            [model, method, *(_cell(cells[c]) for c in columns), _draws(cells.values()), seconds]
        )
    return markdown(["", "", *header, "Support sets", "Fit, s"], rows)


def _sweep(results: Sequence[Result]) -> str:
    datasets = [name for name in DATASETS if any(r.dataset == name for r in results)]
    rows = []
    for model, of_model in grouped(results, lambda r: r.model).items():
        sizes = grouped(of_model, lambda r: r.pages)
        base = sizes[min(sizes, key=lambda pages: abs(pages - WIKI_1000.pages))]
        for pages, own in sizes.items():
            cells = grouped(own, lambda r: r.dataset)
            gain = "" if own is base else _gain(own, base, lambda r: r.accuracy)
            means = [_cell(cells[name], False) for name in datasets]
            rows.append([model, f"{pages:,}", *means, _draws(cells.values()), gain])
    return markdown(["", "Pages", *datasets, "Support sets", "Difference"], rows)


def _leads(results: Sequence[Result]) -> str:
    """Over every rival on the same footing, so that none is picked for losing."""
    rows = []
    compared = (result for result in results if result.table in ("2", "5"))
    for (table, *_), alike in grouped(compared, lambda r: (r.table, *r.footing)).items():
        systems = grouped((r for r in alike if r.method == "cat2vec"), lambda r: r.model)
        rivals = grouped(
            (r for r in alike if r.method in ("nce", "xent")), lambda r: (r.method, r.model)
        )
        for (model, ours), ((method, other), rival) in product(systems.items(), rivals.items()):
            by_shots = grouped(ours, lambda r: r.shots)
            gains = [_gain(by_shots[k], rival, lambda r: r.accuracy) for k in SHOTS]
            gains.append(_gain(ours, rival, lambda r: r.accuracy))
            apart = _gain(ours, rival, lambda r: r.silhouette or 0.0) if method == "nce" else "–"
            name = method if other == model else f"{method} ({rival[0].changes or 'unchanged'})"
            rows.append([table, model, name, *gains, apart])
    header = ["Table", "", "Over", *(f"{k}-shot" for k in SHOTS), "All", "Silhouette × 100"]
    return markdown(header, sorted(rows, key=lambda row: row[0])) if rows else ""


def _gain(
    system: Sequence[Result], baseline: Sequence[Result], figure: Callable[[Result], float]
) -> str:
    ours, theirs = (
        {(r.dataset, r.shots, r.draw): figure(r) for r in each} for each in (system, baseline)
    )
    return paired_gain(np.array([ours[pair] - theirs[pair] for pair in ours if pair in theirs]))


def _draws(cells: Iterable[Sequence[Result]]) -> str:
    counts = [len(cell) for cell in cells if cell]
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def _cell(draws: Sequence[Result], with_paper: bool = True) -> str:
    if not draws:
        return "–"
    first, mean = draws[0], f"{100 * np.mean([r.accuracy for r in draws]):.1f}"
    paper = published(first.table, first.encoder, first.method, first.dataset, first.shots)
    return f"{mean} ({paper:.1f})" if paper and with_paper else mean
