"""The result of each tested model, assembled from the saved records of its test and trainings."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.bench.episodic.profiles import SETTINGS, VARIANTS
from handful.bench.episodic.splits import DATASETS
from handful.bench.records import Record, changes_text
from handful.bench.store import digest
from handful.core.arrays import Indices

# These settings have their own columns or follow from a variant's name, so no key lists them.
_SEARCHED = ("learning_rate", "extractor", "mi", "name_weight")


@dataclass(frozen=True)
class Candidate:
    """One training in the search for a variant's rate and α."""

    rate: float
    alpha: float
    validation: float
    steps: Sequence[int]
    curve: Sequence[float]  # The validation accuracy at each of those steps.


@dataclass(frozen=True)
class Result:
    dataset: str
    variant: str
    encoder: str
    changes: str  # The settings that depart from the paper's.
    seed: int
    seconds: float | None  # The time to train or, for `instant`, to fit a 5-way 5-shot support.
    accuracies: list[list[float]]  # The shape is [settings, episodes].
    given: list[list[int]]  # How many queries of each label were given each label.
    offered: list[list[int]]  # How many of them had that label among their episode's labels.
    labels: list[str]
    pairs: list[tuple[int, int]]  # The labels that are most alike. Only `frozen` finds these.
    test_hash: str  # Results can be paired only if this hash of their test episodes is the same.
    search: Sequence[Candidate] = ()  # The winner comes first.


def packed(counts: Sequence[int]) -> str:
    """Pack each episode's number of right answers into a fifth of the space that JSON takes."""
    return base64.b64encode(zlib.compress(bytes(counts), 9)).decode()


def _unpacked(text: str) -> Indices:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), "u1")


def results_of(records: Sequence[Record]) -> list[Result]:
    """Return the result of each test, in the order of the paper's rows."""
    results = [_result(record, records) for record in records if record.case["split"] == "test"]
    return sorted(
        results,
        key=lambda r: (DATASETS.index(r.dataset), VARIANTS.index(r.variant), r.changes, r.seed),
    )


def _result(test: Record, records: Sequence[Record]) -> Result:
    case, figures = test.case, test.figures
    search = _search_of(test)
    trainings = [r for r in records if r.case["split"] == "validation" and _search_of(r) == search]
    trainings.sort(key=lambda r: (r.recipe != test.recipe, -max(r.figures["accuracies"])))
    accuracies = [
        _unpacked(text) / (ways * case["queries"])
        for text, (ways, _) in zip(figures["right"], SETTINGS, strict=True)
    ]
    return Result(
        case["dataset"],
        case["variant"],
        test.recipe.encoder,
        _departures(test),
        case["seed"],
        (trainings[0].figures if trainings else figures).get("seconds"),
        [each.tolist() for each in accuracies],
        figures["given"],
        figures["offered"],
        figures["labels"],
        figures.get("pairs", []),
        digest([case[name] for name in ("data", "episodes", "queries", "texts")]),
        [_candidate(training) for training in trainings],
    )


def _candidate(training: Record) -> Candidate:
    settings, curve = training.recipe.settings, training.figures["accuracies"]
    steps = training.figures["steps"]
    return Candidate(settings["learning_rate"], settings["mi"], max(curve), steps, curve)


def _search_of(record: Record) -> list[object]:
    """Return what identifies a search, which all of its candidates and its test share."""
    facts = [record.case[name] for name in ("dataset", "variant", "seed", "data")]
    return [*facts, record.recipe.encoder, _departures(record)]


def _departures(record: Record) -> str:
    recipe = record.recipe
    changes = {name: value for name, value in recipe.changes.items() if name not in _SEARCHED}
    if changes.get("new_learning_rate") == recipe.settings.get("learning_rate"):
        changes.pop("new_learning_rate", None)
    return changes_text(changes)
