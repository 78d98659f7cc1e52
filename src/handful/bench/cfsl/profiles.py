"""The runs that make up each table, at the paper's size and at a size for two cores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from handful.bench.cfsl.published import SHOTS
from handful.neural.episodic.settings import BAO

BERT = "google-bert/bert-base-uncased"
_ONE_EXAMPLE_METHODS = ("xent", "distil", "nce", "cat2vec")
_ALL_METHODS = ("xent", "distil", "nce", "supcon", "nca", "cat2vec")
_EPISODIC = {"protonet": "words", "induction": "bilstm", "r2d2": "words"}


@dataclass(frozen=True)
class Background:
    """Wiki-n where the data folder has it, and else this many pages. None of either for 0."""

    pages: int
    wiki: int = 0


@dataclass(frozen=True)
class Run:
    table: str
    encoder: str
    method: str
    dataset: str
    shots: int  # 0 for the whole training split
    background: Background
    draw: int = 0
    changes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Profile:
    transformer: str
    background: Background
    table_5_background: Background
    sweep: Sequence[Background]
    draws: int
    most_test_rows: int | None = None
    most_training_rows: int | None = None  # in table 4
    changes: Mapping[str, Any] = field(default_factory=dict)
    episodes: Mapping[str, Any] = field(default_factory=dict)  # changes in table 6
    bert_datasets: Sequence[str] = ()  # where BERT is run too, on the first draw


# The page counts are the sizes of the paper's Wiki-n.
_WIKI = [
    Background(1085, 500),
    Background(2124, 1000),
    Background(4198, 2000),
    Background(8088, 4000),
]
PROFILES = {
    "two-core": Profile(
        transformer="default",
        background=Background(500),
        table_5_background=Background(100),
        sweep=[Background(pages) for pages in (0, 125, 250, 500, 1000)],
        draws=1,
        most_test_rows=1000,
        most_training_rows=1000,
        changes={"epochs": 3},
        # A page of 480 words has nine chunks.
        episodes={"steps": 1000, "queries": 4},
        bert_datasets=("ag_news", "dbpedia14"),
    ),
    "paper": Profile(BERT, _WIKI[1], _WIKI[1], [Background(0), *_WIKI], draws=3),
}


def runs_of(profile: Profile, datasets: Sequence[str], draws: int) -> Iterator[Run]:
    encoders, changes = ("bilstm", profile.transformer), profile.changes
    pages, each_draw = profile.background, range(draws)
    for encoder, method, dataset in product(encoders, _ONE_EXAMPLE_METHODS, datasets):
        for shots, draw in product(SHOTS, each_draw):
            yield Run("2", encoder, method, dataset, shots, pages, draw, changes)
    for dataset, method in product(datasets, ("xent", "nce", "cat2vec")):
        if dataset in profile.bert_datasets:
            yield Run("2", BERT, method, dataset, 5, pages, 0, changes)
    for encoder, dataset in product(encoders, datasets):
        yield Run("4", encoder, "xent", dataset, 0, Background(0), 0, changes)
    # SupCon and NCA need pairs in a batch, so every loss gets the same grouped batches.
    grouped = {**changes, "background_examples": 5, "group_size": 4}
    for encoder, method, dataset, draw in product(encoders, _ALL_METHODS, datasets, each_draw):
        yield Run("5", encoder, method, dataset, 5, profile.table_5_background, draw, grouped)
    for (method, encoder), dataset, draw in product(_EPISODIC.items(), datasets, each_draw):
        own = {**BAO, "mlp_width": 300, "max_words": 50, **profile.episodes}
        yield Run("6", encoder, method, dataset, 5, pages, draw, own)
    for size, dataset, draw in product(profile.sweep, datasets, each_draw):
        yield Run("sweep", profile.transformer, "cat2vec", dataset, 5, size, draw, changes)
