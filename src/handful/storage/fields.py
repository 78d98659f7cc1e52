"""The keys of a manifest, and the fields that they fill. A key never changes; a field may."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from handful.core.balance import Balance
from handful.core.checkpoint import EncoderConfig
from handful.core.context import Levels
from handful.core.decisions import Scope
from handful.core.model import Estimate, Recipe, Thresholds
from handful.core.non_answer_labels import NonAnswers
from handful.core.non_answers import Overrules
from handful.core.passages import Focus
from handful.core.preparation import Preparation
from handful.heads.cosine import CosineScorer
from handful.heads.distance import DistanceScorer
from handful.heads.knowledge import KnowledgeScorer
from handful.heads.linear import LinearScorer
from handful.heads.passages import PassageScorer
from handful.heads.regression import RidgeScorer
from handful.heads.tones import ToneScorer

Value = TypeVar("Value")


class Fields(Generic[Value]):
    """The keys of one part. Each fills the field of the same name, unless `renamed` names another.

    They are listed, and not taken from the class, so that renaming a field cannot change a key.
    """

    def __init__(
        self, kind: Callable[..., Value], *keys: str, renamed: Mapping[str, str] | None = None
    ) -> None:
        self._kind = kind
        self._fields = {key: key for key in keys} | dict(renamed or {})

    def write(self, value: Value) -> dict[str, Any]:
        return {key: getattr(value, name) for key, name in self._fields.items()}

    def read(self, saved: Mapping[str, Any], **more: Any) -> Value:
        """A key that an earlier format lacks leaves its field at the default."""
        found = {name: saved[key] for key, name in self._fields.items() if key in saved}
        return self._kind(**found | more)


RECIPE = Fields(
    Recipe, "method", "seed", "settings", "encoder", "word_vectors", "background", "tuned", "plugin"
)
ENCODER = Fields(
    EncoderConfig,
    "name",
    "revision",
    "max_tokens",
    "pooling",
    "pooling_stated",
    "normalise",
    "lower_case",
    "prefix",
    "max_words",
    "first_marker",
    "pool_entities",
    "pool_spans",
    "precision",
    "skips_prefix",
    "dense",
    "width",
    "languages",
    "names_emoji",
)
PREPARATION = Fields(
    Preparation,
    "text_columns",
    "clean",
    "window",
    "opening_length",
    "opening_key",
    "codes",
    "context_columns",
    "question_column",
    "reading",
)
SCOPE = Fields(
    Scope, "bar", "other", "sharpness", "picks_windows", "mix", renamed={"bar": "threshold"}
)
THRESHOLDS = Fields(
    Thresholds, "target_precision", "min_confidence", "scale", "rows", "stale", "by_label"
)
LEVELS = Fields(Levels, "values", "edges")
ESTIMATE = Fields(Estimate, "accuracy", "low", "high", "examples")
BALANCE = Fields(Balance, "source", "shares")
NON_ANSWERS = Fields(NonAnswers, "fillers", "refusals", "placeholders", "refusals_by_question")
OVERRULES = Fields(Overrules, "kinds", "most_words")
FOCUS = Fields(Focus, "typical", "usual")
# The scorers that are nothing but arrays, by kind.
SCORER_ARRAYS: dict[str, Fields[Any]] = {
    "cosine": Fields(CosineScorer, "centre", "projection", "label_vectors", "bias"),
    "ridge": Fields(RidgeScorer, "weights", "gram_weights", "rarity", "bias"),
    "knowledge": Fields(KnowledgeScorer, "weights", "bias", "heads", "ratios", "scale"),
    "passages": Fields(
        PassageScorer, "centre", "projection", "label_vectors", "weights", "bias", "weight"
    ),
    "tones": Fields(
        ToneScorer,
        *("known_weights", "known_bias", "known_columns", "trust", "centre"),
        *("passage_weights", "whole_weights", "column_bias", "bias"),
    ),
    "linear": Fields(LinearScorer, "weights", "bias", "centre"),
    "distance": Fields(DistanceScorer, "label_vectors", "scale"),
}
