"""The runs that make up each table: at the paper's size, for one GPU, and for two cores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from handful.bench.cfsl.published import SHOTS
from handful.neural.episodic.settings import BAO

BERT = "google-bert/bert-base-uncased"
_EPISODIC_ENCODERS = {"protonet": "words", "induction": "bilstm", "r2d2": "words"}
_METHODS = {
    "2": ("xent", "distil", "nce", "cat2vec"),
    "4": ("xent",),
    "5": ("xent", "distil", "nce", "supcon", "nca", "cat2vec"),
    "6": tuple(_EPISODIC_ENCODERS),
    "sweep": ("cat2vec",),
    "default": ("instant", "instant+names"),
}
# The settings that define each table in the paper. They are not reported as departures from it.
TABLE_SETTINGS: dict[str, dict[str, Any]] = {
    # SupCon and NCA need pairs in a batch, so every loss gets the same grouped batches.
    "5": {"background_examples": 5, "group_size": 4},
    "6": {**BAO, "mlp_width": 300, "max_words": 50},
}


@dataclass(frozen=True)
class Background:
    """A size of background: Wiki-n for n = `wiki` if that file exists, or else `pages` pages."""

    pages: int
    wiki: int = 0


# The page counts are the sizes of the paper's Wiki-n.
_NONE, _WIKI_500, WIKI_1000 = Background(0), Background(1085, 500), Background(2124, 1000)
_WIKI_2000, _WIKI_4000 = Background(4198, 2000), Background(8088, 4000)
_SWEEP = (_WIKI_500, WIKI_1000, _WIKI_2000, _WIKI_4000)


@dataclass(frozen=True)
class Run:
    table: str
    encoder: str
    method: str
    dataset: str
    shots: int  # 0 means the whole training split.
    background: Background
    draw: int = 0
    changes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Block:
    """Rows of one table that share an encoder and its departures from the paper."""

    table: str
    encoder: str = ""  # This is empty in table 6, where each learner has its own.
    changes: Mapping[str, Any] = field(default_factory=dict)
    shots: Sequence[int] = (5,)
    backgrounds: Sequence[Background] = (WIKI_1000,)
    methods: Sequence[str] = ()  # Empty means all of the table's methods.
    draws: int = 0  # 0 means as many as the profile has.


@dataclass(frozen=True)
class Profile:
    blocks: Sequence[Block]
    mapped: Block  # The models of the t-SNE maps are trained like this block's.
    draws: int = 3
    most_test_rows: int | None = None
    most_training_rows: int | None = None  # This limits the training rows in table 4.


_FROZEN = {"trained_layers": 0}
# These settings make the runs short enough for a CPU. The rate and the negatives were chosen on
# held-out training rows.
_SHORT, _BRIEF = {"max_tokens": 50}, {"epochs": 5}
_TOP_LAYERS = {**_SHORT, "trained_layers": 2, "learning_rate": 1e-4}
_FIVE_NEGATIVES = {"negatives": 5, "sample_negatives": False}
# Every size of background gets as many steps as Wiki500 takes.
_EQUAL_STEPS = {**_TOP_LAYERS, **_FIVE_NEGATIVES, "epochs": 1, "min_steps": 350}
_NARROWER = {"lstm_units": 128}  # This is the widest that cuDNN trains in one kernel.
# With the loss as the paper prints it, the Bi-LSTM falls far short of the published accuracy. These
# settings were chosen on held-out training rows.
_BY_DISTANCE = {
    **_NARROWER,
    "score": "distance",
    "sample_negatives": False,
    "new_learning_rate": 3e-3,
}
_LARGE_BATCH = {"batch_size": 256}  # Table 5 has five times as many rows.
_SHORT_PAGES = {"queries": 4}  # A page of 480 words has only nine chunks.
# A sweep's run without background takes about as many steps as one with Wiki1000.
_BERT_STEPS, _BILSTM_STEPS = {"min_steps": 680}, {"min_steps": 1360}
_SIGMOID, _SOFTMAX = ("nce", "cat2vec"), ("xent", "distil")
_DEFAULT = Block("default", "default", backgrounds=[_NONE])
PROFILES = {
    "two-core": Profile(
        [
            Block("2", BERT, _TOP_LAYERS | _FIVE_NEGATIVES, [5], [_WIKI_500], ["cat2vec"]),
            Block("2", BERT, _TOP_LAYERS, [5], [_WIKI_500], ["xent"]),
            Block("2", BERT, _TOP_LAYERS | {"score": "distance"}, [5], [_WIKI_500], ["xent"]),
            Block("2", "bilstm", _BY_DISTANCE, methods=_SIGMOID, draws=1),
            Block("4", BERT, _FROZEN | _SHORT, [0], [_NONE], draws=1),
            Block("4", "bilstm", _NARROWER, [0], [_NONE], draws=1),
            Block("5", BERT, _FROZEN | _SHORT, [5], [_WIKI_500], [*_SOFTMAX, "cat2vec"], 1),
            Block("5", "bilstm", _NARROWER | _BRIEF, [5], [_WIKI_500], [*_SOFTMAX, "nca"], 1),
            Block("6", changes={**_SHORT_PAGES, "steps": 1000}, draws=1),
            Block("sweep", BERT, _EQUAL_STEPS, backgrounds=[_NONE, _WIKI_2000], draws=1),
            _DEFAULT,
        ],
        mapped=Block("2", "bilstm", _BY_DISTANCE),
        draws=5,
        most_test_rows=1000,
        most_training_rows=1000,
    ),
    "one-gpu": Profile(
        [
            Block("2", BERT, methods=["xent", *_SIGMOID]),
            Block("2", BERT, _FROZEN, SHOTS),
            Block("2", "bilstm", _BY_DISTANCE, methods=["cat2vec"]),
            Block("2", "bilstm", _BY_DISTANCE, [1, 20], methods=["cat2vec"], draws=1),
            Block("2", "bilstm", _BY_DISTANCE, SHOTS, methods=["nce"], draws=1),
            Block("2", "bilstm", _NARROWER, SHOTS, methods=_SOFTMAX, draws=1),
            Block("2", "bilstm", _NARROWER, methods=["cat2vec"], draws=1),
            Block("5", BERT, _FROZEN, methods=["cat2vec"]),
            Block("5", BERT, _FROZEN | _LARGE_BATCH, draws=1),
            Block("5", "bilstm", _BY_DISTANCE | _LARGE_BATCH, methods=_SIGMOID, draws=1),
            Block(
                "5",
                "bilstm",
                _NARROWER | _LARGE_BATCH,
                methods=[*_SOFTMAX, "supcon", "nca"],
                draws=1,
            ),
            Block("6", changes={**_SHORT_PAGES, "steps": 5000}),
            Block("sweep", BERT, _FROZEN, backgrounds=[_WIKI_500, _WIKI_2000, _WIKI_4000], draws=1),
            Block("sweep", "bilstm", _BY_DISTANCE | _BILSTM_STEPS, backgrounds=[_NONE], draws=1),
            _DEFAULT,
        ],
        mapped=Block("2", BERT),
    ),
    "paper": Profile(
        [
            *(Block("2", encoder, shots=SHOTS) for encoder in ("bilstm", BERT)),
            *(Block("4", encoder, {}, [0], [_NONE], draws=1) for encoder in ("bilstm", BERT)),
            *(Block("5", encoder) for encoder in ("bilstm", BERT)),
            Block("6"),
            Block("sweep", BERT, backgrounds=_SWEEP),
            Block("sweep", BERT, _BERT_STEPS, backgrounds=[_NONE]),
            _DEFAULT,
        ],
        mapped=Block("2", BERT),
    ),
}


def runs_of(profile: Profile, datasets: Sequence[str], draws: int) -> Iterator[Run]:
    for block in profile.blocks:
        changes = {**TABLE_SETTINGS.get(block.table, {}), **block.changes}
        each_draw = range(min(draws, block.draws or draws))
        methods = block.methods or _METHODS[block.table]
        cases = product(methods, datasets, block.shots, block.backgrounds, each_draw)
        for method, dataset, shots, background, draw in cases:
            encoder = block.encoder or _EPISODIC_ENCODERS[method]
            yield Run(block.table, encoder, method, dataset, shots, background, draw, changes)
