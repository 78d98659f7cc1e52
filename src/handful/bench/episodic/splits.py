"""The split of labels of Bao et al. (2020), in which no label of one part occurs in another."""

from dataclasses import dataclass
from pathlib import Path

from handful.bench.tasks import Rows, labelled_rows
from handful.core.errors import HandfulError, listed

# In the order of Bao's numbers: 20 labels to train on, 5 to validate on, and 16 to test on.
_HUFFPOST = """POLITICS, WELLNESS, ENTERTAINMENT, TRAVEL, STYLE & BEAUTY, PARENTING, HEALTHY LIVING,
QUEER VOICES, FOOD & DRINK, BUSINESS, COMEDY, SPORTS, BLACK VOICES, HOME & LIVING, PARENTS,
THE WORLDPOST, WEDDINGS, WOMEN, IMPACT, DIVORCE, CRIME, MEDIA, WEIRD NEWS, GREEN, WORLDPOST,
RELIGION, STYLE, SCIENCE, WORLD NEWS, TASTE, TECH, MONEY, ARTS, FIFTY, GOOD NEWS, ARTS & CULTURE,
ENVIRONMENT, COLLEGE, LATINO VOICES, CULTURE & ARTS, EDUCATION"""
_HEADLINES = {number: name.strip() for number, name in enumerate(_HUFFPOST.split(","))}
_VALIDATION = {
    "huffpost": {number: _HEADLINES[number] for number in range(20, 25)},
    "fewrel": {
        7: "original network",
        9: "performer",
        17: "publisher",
        18: "director",
        20: "developer",
    },
}
_TEST = {
    "huffpost": {number: _HEADLINES[number] for number in range(25, 41)},
    "fewrel": {
        23: "nominated for",
        29: "after a work by",
        42: "characters",
        47: "platform",
        51: "composer",
        54: "distributor",
        55: "screenwriter",
        60: "language of work or name",
        65: "original language of film or TV show",
        79: "main subject",
    },
}
DATASETS = tuple(_TEST)


@dataclass(frozen=True)
class Split:
    training: Rows
    validation: Rows
    test: Rows


def bao_label(dataset: str, number: int) -> str:
    """Return a label's name. FewRel's training labels get a code, since no method reads theirs."""
    names = _HEADLINES if dataset == "huffpost" else _VALIDATION[dataset] | _TEST[dataset]
    return names.get(number, f"R{number}")


def read_split(folder: Path, dataset: str) -> Split:
    path = folder / dataset / "all.jsonl"
    if not path.is_file():
        raise HandfulError(
            f"{path} is missing. Get it with: handful bench fetch {dataset} {folder}"
        )
    rows = labelled_rows(path)
    validation, test = (set(part[dataset].values()) for part in (_VALIDATION, _TEST))
    if missing := sorted((validation | test) - set(rows.labels)):
        raise HandfulError(f"{path} lacks the labels {listed(missing)}. Fetch it again.")
    training = set(rows.labels) - validation - test
    return Split(rows.with_labels(training), rows.with_labels(validation), rows.with_labels(test))
