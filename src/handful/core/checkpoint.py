"""An encoder's files in memory, and the rules for reading a text with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from handful.core.arrays import Floats

WORDS = "words.weight"  # the table of an encoder that is built on word vectors

DENSE = "after_pooling"  # what the names of the dense layers' weights begin with
# In a second encoder: the map from its vector to the first one's views, [d, V * d] and [V, d].
BRIDGE_WEIGHTS, BRIDGE_BIAS = "bridge.weights", "bridge.bias"
_WORD_TABLES = ("embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight")


@dataclass(frozen=True)
class EncoderConfig:
    """What the weights alone do not say about an encoder. A saved model's manifest holds it."""

    name: str
    revision: str | None
    max_tokens: int
    pooling: str = "mean"
    pooling_stated: bool = False  # false where the encoder's files name none, as BERT's do not
    normalise: bool = False
    lower_case: bool = False
    prefix: str = ""
    max_words: int = 0  # where it is not 0, a text is cut to this many words before tokenising
    first_marker: int = 0  # where it is not 0, the id of the first of a relation's four markers
    pool_entities: bool = False  # whether a vector is the head's beside the tail's, and so 2d wide
    pool_spans: bool = False  # whether the entities' own words give further views
    precision: str = "float32"  # of the matrix products. The weights are kept in float32.
    skips_prefix: bool = False  # whether pooling leaves out the prefix's tokens
    dense: Sequence[str] = ()  # for each dense layer after the pooling, its activation in ONNX
    width: int = 0  # where it is not 0, a vector is cut to this many numbers
    languages: Sequence[str] = ()  # that its model card names
    names_emoji: bool = False  # whether an emoji is read as its name

    @property
    def limit(self) -> str:
        return f"{self.max_words} words" if self.max_words else f"{self.max_tokens} tokens"

    @property
    def reads_entities(self) -> bool:
        return bool(self.first_marker)


@dataclass(frozen=True)
class Checkpoint:
    """Held in memory, so that a model can be saved after its source has moved or changed."""

    config: EncoderConfig
    architecture: Mapping[str, Any]  # the content of config.json
    tokenizer: str  # the text of tokenizer.json
    weights: Mapping[str, Floats]
    second: "Checkpoint | None" = None  # which reads the texts that are not in English

    @property
    def kind(self) -> str:
        return (
            self.architecture["model_type"] if self.architecture.get("handful") else "transformer"
        )

    def at(self, precision: str) -> "Checkpoint":
        return replace(self, config=replace(self.config, precision=precision))

    def dense_layers(self) -> Iterator[tuple[str, Floats, Floats]]:
        """Each one's activation, weight [out, in] and bias."""
        for at, activation in enumerate(self.config.dense):
            layer = f"{DENSE}.{at}"
            yield activation, self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    @property
    def is_compressed(self) -> bool:
        return self.kind == "static"

    @property
    def word_table(self) -> Floats | None:
        names = (name for name in self.weights if name == WORDS or name.endswith(_WORD_TABLES))
        return self.weights.get(next(names, ""))


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin number their tokens from just after the padding index."""
    if config.get("model_type") == "mpnet":  # whose index is 1, whatever its configuration says
        return 2
    shifted = config.get("model_type") in ("roberta", "xlm-roberta", "camembert")
    return int(config.get("pad_token_id", 1)) + 1 if shifted else 0


def inner_layer(layers: int) -> int:
    """Where the inner view is taken. Two thirds of the way was best for the default encoder."""
    return max(1, 2 * layers // 3)


def plain_names(weights: Mapping[str, Floats], prefix: str) -> dict[str, Floats]:
    """Without a task model's prefix ("bert."), and with today's names for layer norms."""
    renamed = {}
    for name, array in weights.items():
        name = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
        renamed[name.removeprefix(prefix)] = array
    return renamed
