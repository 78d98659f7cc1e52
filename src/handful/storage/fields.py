"""The keys of a manifest, and the fields that they fill. A key never changes; a field may."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from handful.core.balance import Balance
from handful.core.checkpoint import EncoderConfig
from handful.core.decisions import Scope
from handful.core.model import Estimate, Recipe, Thresholds
from handful.core.non_answers import NonAnswers
from handful.core.preparation import Preparation
from handful.heads.cosine import CosineScorer
from handful.heads.distance import DistanceScorer
from handful.heads.linear import LinearScorer
from handful.heads.regression import RegressionScorer

Value = TypeVar("Value")


class Fields(Generic[Value]):
    def __init__(self, kind: Callable[..., Value], /, **fields: str) -> None:
        self._kind, self._fields = kind, fields

    def write(self, value: Value) -> dict[str, Any]:
        return {key: getattr(value, name) for key, name in self._fields.items()}

    def read(self, saved: Mapping[str, Any], **more: Any) -> Value:
        """A key that an earlier format lacks leaves its field at the default."""
        found = {name: saved[key] for key, name in self._fields.items() if key in saved}
        return self._kind(**found | more)


RECIPE = Fields(
    Recipe,
    method="method",
    seed="seed",
    settings="settings",
    encoder="encoder",
    word_vectors="word_vectors",
    background="background",
    tuned="tuned",
    plugin="plugin",
)
ENCODER = Fields(
    EncoderConfig,
    name="name",
    revision="revision",
    max_tokens="max_tokens",
    pooling="pooling",
    pooling_stated="pooling_stated",
    normalise="normalise",
    lower_case="lower_case",
    prefix="prefix",
    max_words="max_words",
    first_marker="first_marker",
    pool_entities="pool_entities",
    pool_spans="pool_spans",
    precision="precision",
    skips_prefix="skips_prefix",
    dense="dense",
    width="width",
    languages="languages",
    names_emoji="names_emoji",
)
PREPARATION = Fields(
    Preparation,
    text_columns="text_columns",
    clean="clean",
    window="window",
    opening_length="opening_length",
    opening_key="opening_key",
    codes="codes",
)
SCOPE = Fields(
    Scope,
    bar="threshold",
    other="other",
    sharpness="sharpness",
    picks_windows="picks_windows",
    mix="mix",
)
THRESHOLDS = Fields(
    Thresholds,
    target_precision="target_precision",
    min_confidence="min_confidence",
    scale="scale",
    rows="rows",
    stale="stale",
    by_label="by_label",
)
ESTIMATE = Fields(Estimate, accuracy="accuracy", low="low", high="high", examples="examples")
BALANCE = Fields(Balance, source="source", shares="shares")
NON_ANSWERS = Fields(NonAnswers, fillers="fillers", refusals="refusals")
# The scorers that are nothing but arrays, by kind.
SCORER_ARRAYS: dict[str, Fields[Any]] = {
    "cosine": Fields(
        CosineScorer,
        centre="centre",
        projection="projection",
        label_vectors="label_vectors",
        bias="bias",
    ),
    "regression": Fields(
        RegressionScorer,
        centre="centre",
        projection="projection",
        label_vectors="label_vectors",
        bias="bias",
        weights="weights",
        gram_weights="gram_weights",
        rarity="rarity",
    ),
    "linear": Fields(LinearScorer, weights="weights", bias="bias", centre="centre"),
    "distance": Fields(DistanceScorer, label_vectors="label_vectors", scale="scale"),
}
