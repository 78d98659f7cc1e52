"""The paper's tables, and the paired differences that test its claims, from saved records."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from handful.bench.cfsl.profiles import TABLE_SETTINGS, WIKI_1000
from handful.bench.cfsl.published import DATASETS, published
from handful.bench.records import Record, changes_text
from handful.bench.statistics import paired_gain
from handful.bench.tables import ModelNames, encoder_name, grouped, markdown, paragraphs, prose

_LEGEND = (
    "Accuracy in points, as the mean over support sets, with the paper's figure in parentheses. A "
    "number such as [1] stands for the settings that depart from the paper's, which are listed "
    "below each table. Pages are those of the background. A difference is paired by data set and "
    "support set, and has its 95% interval."
)
_SWEEP_LEGEND = (
    f"Each difference is from the size nearest to the paper's {WIKI_1000.pages:,} pages."
)
_LEADS_LEGEND = (
    "Both sides have the same encoder, pages, support sets and test rows. NCE also has all of "
    "Cat2Vec's settings, so that only the categorical loss differs. Against cross-entropy, "
    "the score and the new layers' rate may differ, since they are chosen for each loss. The "
    "silhouette's difference is multiplied by 100."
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
# The settings that are chosen separately for each loss.
_SEARCHED = ("score", "negatives", "sample_negatives", "new_learning_rate")


@dataclass(frozen=True)
class Result:
    """The scores of one run."""

    table: str
    encoder: str
    method: str
    dataset: str
    shots: int
    pages: int
    draw: int
    accuracy: float
    seconds: float  # The time that the fit took.
    split: str
    changes: str  # The settings that depart from the paper's.
    silhouette: float | None
    data: str  # A hash of the support set, the test rows and the pages.

    @property
    def model(self) -> str:
        name = encoder_name(self.encoder)
        return f"{name} ({self.changes})" if self.changes else name

    @property
    def footing(self) -> tuple[str, int, frozenset[str]]:
        """The encoder, pages and settings that two losses must share to be compared."""
        changes = filter(None, self.changes.split(", "))
        shared = frozenset(each for each in changes if each.partition("=")[0] not in _SEARCHED)
        return self.encoder, self.pages, shared


Pairs = Sequence[tuple[Result, Result]]


def results_of(records: Iterable[Record]) -> list[Result]:
    """Return the result of each run, in the order of the paper's rows and columns."""
    results = []
    for record in records:
        recipe, case, figures = record.recipe, record.case, record.figures
        if case["table"] not in _TITLES:
            continue
        of_table = TABLE_SETTINGS.get(case["table"], {})
        changes = {name: v for name, v in recipe.changes.items() if of_table.get(name) != v}
        if case["table"] == "sweep" and changes.pop("min_steps", None):
            changes.pop("epochs", None)  # These two only make the steps equal at every size.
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
                **case,
            )
        )
    return sorted(results, key=_place)


def sweep_of(results: Sequence[Result]) -> list[Result]:
    """Return the sweep's runs, with table 2's run of the same model for any size that it lacks."""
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
    parts = ["## Mar and Liu", prose(_LEGEND)]
    names = ModelNames()
    for split, of_split in sorted(grouped(results, lambda r: r.split).items(), reverse=True):
        where = "" if split == "test" else ", on held-out training rows"
        by_table = grouped(of_split, lambda r: r.table)
        for table, title in _TITLES.items():
            if table not in by_table:
                continue
            if table == "sweep":
                text = _sweep(sweep_of(of_split), names)
            elif table == "2":
                text = _tables_by_shots(by_table[table], names)
            else:
                text = _table(by_table[table], names)
            parts += [f"### {title}{where}", text, names.key()]
        if leads := _leads(of_split, names):
            parts += [f"### Cat2Vec's lead{where}", prose(_LEADS_LEGEND), leads, names.key()]
    return paragraphs(*parts)


def _place(result: Result) -> tuple[Any, ...]:
    """Return a key that sorts by model, by method, and then by the paper's columns."""
    # In table 6 each learner has its own encoder, so the learners' order decides.
    model = () if result.table == "6" else (result.encoder, len(result.changes), result.changes)
    method = (*_METHOD_ORDER, result.method).index(result.method), result.method
    return model, method, result.pages, DATASETS.index(result.dataset), result.shots, result.draw


def _tables_by_shots(results: Sequence[Result], names: ModelNames) -> str:
    parts = []
    for shots, of_shots in sorted(grouped(results, lambda r: r.shots).items()):
        parts += [f"{shots}-shot:", _table(of_shots, names)]
    return paragraphs(*parts)


def _table(results: Sequence[Result], names: ModelNames) -> str:
    datasets = _datasets_in(results)
    rows = []
    for runs in grouped(results, lambda r: (r.encoder, r.changes, r.method, r.pages)).values():
        first, cells = runs[0], grouped(runs, lambda r: r.dataset)
        model = [
            names.name(encoder_name(first.encoder), first.changes),
            first.method,
            f"{first.pages:,}",
        ]
        means = [_mean_beside_paper(cells[dataset]) for dataset in datasets]
        seconds = np.median([run.seconds for run in runs])
        rows.append([*model, *means, _draws(cells.values()), f"{seconds:.1f}"])
    return markdown(["Encoder", "Method", "Pages", *datasets, "Support sets", "Fit, s"], rows)


def _sweep(results: Sequence[Result], names: ModelNames) -> str:
    datasets = _datasets_in(results)
    rows = []
    for (encoder, changes), of_model in grouped(results, lambda r: (r.encoder, r.changes)).items():
        sizes = grouped(of_model, lambda r: r.pages)
        base_pages = min(sizes, key=lambda pages: abs(pages - WIKI_1000.pages))
        for pages, runs in sizes.items():
            cells = grouped(runs, lambda r: r.dataset)
            means = [_mean(cells[dataset]) for dataset in datasets]
            pairs = _pairs(runs, sizes[base_pages], lambda r: (r.dataset, r.draw))
            gain = "" if pages == base_pages else _gain(pairs)
            name = names.name(encoder_name(encoder), changes)
            rows.append([name, f"{pages:,}", *means, _draws(cells.values()), gain])
    header = ["Encoder", "Pages", *datasets, "Support sets", "Difference"]
    return paragraphs(prose(_SWEEP_LEGEND), markdown(header, rows))


def _leads(results: Sequence[Result], names: ModelNames) -> str:
    """Tabulate Cat2Vec's lead over every comparable rival, so that none is picked for losing."""
    parts = []
    for table in ("2", "5"):
        if leads := _comparable_pairs([result for result in results if result.table == table]):
            parts += [f"In table {table}:", _lead_table(leads, names)]
    return paragraphs(*parts)


def _comparable_pairs(results: Sequence[Result]) -> list[Pairs]:
    """Return the paired runs of each Cat2Vec model with each of its rivals."""
    leads = []
    for alike in grouped(results, lambda r: r.footing).values():
        systems = grouped(alike, lambda r: (r.method, r.changes)).values()
        for ours, rival in product(systems, repeat=2):
            pairs = _pairs(ours, rival, lambda r: (r.dataset, r.shots, r.draw, r.data))
            if pairs and _is_lead(*pairs[0]):
                leads.append(pairs)
    return leads


def _is_lead(ours: Result, rival: Result) -> bool:
    """Return whether two runs on the same footing test one of the paper's claims for Cat2Vec."""
    if ours.method != "cat2vec":
        return False
    # Cat2Vec is NCE with one more term, whose effect any other difference would confound.
    return rival.method == "xent" or (rival.method == "nce" and rival.changes == ours.changes)


def _lead_table(leads: Sequence[Pairs], names: ModelNames) -> str:
    shots = sorted({ours.shots for pairs in leads for ours, _ in pairs})
    columns = {f"{count}-shot": [count] for count in shots}
    if len(shots) > 1:
        columns["All"] = shots
    rows = []
    for pairs in leads:
        ours, rival = pairs[0]
        row = [
            names.name(encoder_name(ours.encoder), ours.changes),
            names.name(rival.method, rival.changes),
        ]
        for counts in columns.values():
            row.append(_gain([pair for pair in pairs if pair[0].shots in counts]))
        row.append(_gain(pairs, lambda r: r.silhouette or 0.0) if rival.method == "nce" else "–")
        rows.append(row)
    return markdown(["Cat2Vec on", "Over", *columns, "Silhouette"], rows)


def _pairs(
    system: Sequence[Result], baseline: Sequence[Result], case: Callable[[Result], Hashable]
) -> Pairs:
    """Pair each run of a system with the baseline's run of the same case, if it has one."""
    baseline_of = {case(run): run for run in baseline}
    return [(run, baseline_of[case(run)]) for run in system if case(run) in baseline_of]


def _gain(pairs: Pairs, figure: Callable[[Result], float] = lambda r: r.accuracy) -> str:
    return paired_gain(np.array([figure(ours) - figure(theirs) for ours, theirs in pairs]))


def _datasets_in(results: Sequence[Result]) -> list[str]:
    return sorted({result.dataset for result in results}, key=DATASETS.index)


def _draws(cells: Iterable[Sequence[Result]]) -> str:
    """Write the number of support sets in a row's cells, as a range if they differ."""
    counts = [len(cell) for cell in cells if cell]
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def _mean(draws: Sequence[Result]) -> str:
    return f"{100 * np.mean([draw.accuracy for draw in draws]):.1f}" if draws else "–"


def _mean_beside_paper(draws: Sequence[Result]) -> str:
    """Write a cell's mean, with the paper's figure if that is for the same split."""
    if not draws or draws[0].split != "test":
        return _mean(draws)
    first = draws[0]
    paper = published(first.table, first.encoder, first.method, first.dataset, first.shots)
    return f"{_mean(draws)} ({paper:.1f})" if paper else _mean(draws)
