"""An encoder's files in memory, and the rules for reading a text with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from handful.core.arrays import Floats

WORDS = "words.weight"  # The name of the table in an encoder that is built on word vectors.

DENSE = "after_pooling"  # The names of the dense layers' weights begin with this.
# A second encoder has these weights [d, V * d] and biases [V, d], which map its vector to the first
# encoder's views.
BRIDGE_WEIGHTS, BRIDGE_BIAS = "bridge.weights", "bridge.bias"
_WORD_TABLES = ("embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight")


@dataclass(frozen=True)
class EncoderConfig:
    """What the weights alone do not say about an encoder. A saved model's manifest holds it."""

    name: str
    revision: str | None
    max_tokens: int
    pooling: str = "mean"
    pooling_stated: bool = False  # False if the encoder's files name no pooling, as with BERT.
    normalise: bool = False
    lower_case: bool = False
    prefix: str = ""
    max_words: int = 0  # If not 0, a text is cut to this many words before it is tokenised.
    first_marker: int = 0  # If not 0, the token id of the first of a relation's four markers.
    pool_entities: bool = False  # Whether a vector joins the head's and the tail's, to be 2d wide.
    pool_spans: bool = False  # Whether the entities' own words give further views.
    precision: str = "float32"  # Of the matrix products. The weights are kept in float32.
    skips_prefix: bool = False  # Whether pooling leaves out the prefix's tokens.
    dense: Sequence[str] = ()  # The ONNX activation of each dense layer after the pooling.
    width: int = 0  # If not 0, a vector is cut to this many numbers.
    languages: Sequence[str] = ()  # The languages that its model card names.
    names_emoji: bool = False  # Whether an emoji is read as its name.

    @property
    def limit(self) -> str:
        """The length at which a text is cut, in words for a message."""
        return f"{self.max_words} words" if self.max_words else f"{self.max_tokens} tokens"

    @property
    def reads_entities(self) -> bool:
        return bool(self.first_marker)


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's configuration, tokenizer and weights.

    They are held in memory, so that a model can be saved after its source has moved or changed.
    """

    config: EncoderConfig
    architecture: Mapping[str, Any]  # The content of config.json.
    tokenizer: str  # The text of tokenizer.json.
    weights: Mapping[str, Floats]
    second: "Checkpoint | None" = None  # The encoder for the texts that are not in English.

    @property
    def kind(self) -> str:
        """One of Handful's own kinds ("bilstm", "words" or "static"), or else "transformer"."""
        if self.architecture.get("handful"):
            return str(self.architecture["model_type"])
        return "transformer"

    def at(self, precision: str) -> "Checkpoint":
        """Return a copy that runs at this precision."""
        return replace(self, config=replace(self.config, precision=precision))

    def dense_layers(self) -> Iterator[tuple[str, Floats, Floats]]:
        """Yield the activation, the weight [out, in] and the bias of each layer after pooling."""
        for at, activation in enumerate(self.config.dense):
            layer = f"{DENSE}.{at}"
            yield activation, self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    @property
    def is_compressed(self) -> bool:
        return self.kind == "static"

    @property
    def word_table(self) -> Floats | None:
        """The input vector of each token [vocabulary, d], or None in an unknown architecture."""
        names = (name for name in self.weights if name == WORDS or name.endswith(_WORD_TABLES))
        return self.weights.get(next(names, ""))


def first_position(config: Mapping[str, Any]) -> int:
    """Return the position id of a text's first token.

    RoBERTa and its relatives number their tokens from just after the padding index.
    """
    if config.get("model_type") == "mpnet":  # Its padding index is 1, whatever its config says.
        return 2
    shifted = config.get("model_type") in ("roberta", "xlm-roberta", "camembert")
    return int(config.get("pad_token_id", 1)) + 1 if shifted else 0


def inner_layer(layers: int) -> int:
    """Return the inner view's layer. Two thirds of the way was best for the default encoder."""
    return max(1, 2 * layers // 3)


def plain_names(weights: Mapping[str, Floats], prefix: str) -> dict[str, Floats]:
    """Rename the weights, without a task model's prefix ("bert.") or old layer norm names."""
    renamed = {}
    for name, array in weights.items():
        name = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
        renamed[name.removeprefix(prefix)] = array
    return renamed
