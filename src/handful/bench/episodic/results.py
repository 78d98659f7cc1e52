"""From records to a result for each tested model."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.bench.episodic.profiles import SETTINGS, VARIANTS
from handful.bench.episodic.splits import DATASETS
from handful.bench.records import Record, changes_text

# These have columns of their own, or are what a variant's name says.
_SEARCHED = ("learning_rate", "extractor", "mi", "name_weight")


@dataclass(frozen=True)
class Candidate:
    rate: float
    alpha: float
    validation: float
    steps: Sequence[int]
    curve: Sequence[float]  # the validation accuracy at each of those steps


@dataclass(frozen=True)
class Result:
    dataset: str
    variant: str
    encoder: str
    changes: str  # the departures from the paper's settings
    seed: int
    seconds: float | None  # to train or, for `instant`, to read and fit a 5-way 5-shot support
    accuracies: list[list[float]]  # for each setting, of each episode
    given: list[list[int]]
    offered: list[list[int]]
    labels: list[str]
    pairs: list[tuple[int, int]]  # the labels that are most alike, which `frozen` finds
    search: Sequence[Candidate] = ()  # the winner first

    @property
    def model(self) -> str:
        return ", ".join(filter(None, [self.encoder.rpartition("/")[2], self.changes]))


def packed(counts: Sequence[int]) -> str:
    """Each episode's number of right queries, in a fifth of the space that JSON takes."""
    return base64.b64encode(zlib.compress(bytes(counts), 9)).decode()


def results_of(records: Sequence[Record]) -> list[Result]:
    """In the order of the paper's rows."""
    results = [_result(record, records) for record in records if record.case["split"] == "test"]
    return sorted(
        results,
        key=lambda r: (DATASETS.index(r.dataset), VARIANTS.index(r.variant), r.changes, r.seed),
    )


def _result(test: Record, records: Sequence[Record]) -> Result:
    case, figures = test.case, test.figures
    trainings = [r for r in records if r.case["split"] == "validation" and _kin(r) == _kin(test)]
    trainings.sort(key=lambda r: (r.recipe != test.recipe, -max(r.figures["accuracies"])))
    accuracies = [
        (np.frombuffer(zlib.decompress(base64.b64decode(text)), "u1") / (ways * case["queries"]))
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
        [_candidate(training) for training in trainings],
    )


def _candidate(training: Record) -> Candidate:
    settings, curve = training.recipe.settings, training.figures["accuracies"]
    steps = training.figures["steps"]
    return Candidate(settings["learning_rate"], settings["mi"], max(curve), steps, curve)


def _kin(record: Record) -> list[object]:
    """What the candidates of one search share."""
    facts = [record.case[name] for name in ("dataset", "variant", "seed", "data")]
    return [*facts, record.recipe.encoder, _departures(record)]


def _departures(record: Record) -> str:
    recipe = record.recipe
    changes = {name: value for name, value in recipe.changes.items() if name not in _SEARCHED}
    if changes.get("new_learning_rate") == recipe.settings.get("learning_rate"):
        changes.pop("new_learning_rate", None)
    return changes_text(changes)
