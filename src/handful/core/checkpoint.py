"""An encoder's files in memory, and the rules for reading a text with it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from handful.core.errors import HandfulError, warn
from handful.core.model import Floats
from handful.encoders.hub import CONFIG, TOKENIZER, WEIGHTS, Location

WORDS = "words.weight"  # the table of an encoder that is built on word vectors

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean",  # the same direction as the mean
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
    "pooling_mode_weightedmean_tokens": "weightedmean",
}
_POOLINGS = ("mean", "cls", "max", "lasttoken")
# E5 encoders were trained with this prefix, and their files do not say so.
_E5_NAME, _E5_PREFIX = re.compile(r"(^|[/_-])e5([_-]|$)", re.IGNORECASE), "query: "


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
    precision: str = "float32"  # of the matrix products. The weights are kept in float32.
    mix: Sequence[float] = ()  # a weight for each of the views, unless the first stands alone

    @property
    def limit(self) -> str:
        return f"{self.max_words} words" if self.max_words else f"{self.max_tokens} tokens"


@dataclass(frozen=True)
class Checkpoint:
    """Held in memory, so that a model can be saved after its source has moved or changed."""

    config: EncoderConfig
    architecture: Mapping[str, Any]  # the content of config.json
    tokenizer: str  # the text of tokenizer.json
    weights: Mapping[str, Floats]

    @property
    def kind(self) -> str:
        return (
            self.architecture["model_type"] if self.architecture.get("handful") else "transformer"
        )

    def at(self, precision: str) -> "Checkpoint":
        return replace(self, config=replace(self.config, precision=precision))

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / CONFIG).write_text(json.dumps(self.architecture, indent=2), encoding="utf-8")
        (folder / TOKENIZER).write_text(self.tokenizer, encoding="utf-8")
        save_file(dict(self.weights), folder / WEIGHTS, metadata={"format": "pt"})
        return asdict(self.config)


def read_saved(folder: Path, settings: Mapping[str, Any]) -> Checkpoint:
    """The inverse of `Checkpoint.save`."""
    return _read_files(folder, EncoderConfig(**{**settings, "mix": tuple(settings["mix"])}))


def read_published(location: Location) -> Checkpoint:
    """Read a Transformers or sentence-transformers folder, with its own pooling and limit."""
    folder = location.folder
    try:
        sentence = _optional_json(folder / "sentence_bert_config.json")
        modules = [
            module["type"].rpartition(".")[2] for module in _optional_json(folder / "modules.json")
        ]
        config = EncoderConfig(
            name=location.name,
            revision=location.revision,
            max_tokens=sentence.get("max_seq_length") or _position_limit(folder),
            pooling=_pooling(location),
            pooling_stated="Pooling" in modules,
            normalise="Normalize" in modules,
            lower_case=sentence.get("do_lower_case", False),
            prefix=_E5_PREFIX if _E5_NAME.search(location.name) else "",
        )
        checkpoint = _read_files(folder, config)
    except (OSError, UnicodeError, json.JSONDecodeError, SafetensorError) as error:
        raise HandfulError(
            f"The encoder in {folder} cannot be read ({error}). Delete it and download it again."
        ) from error
    if "Dense" in modules:
        warn(
            f'The encoder "{location.name}" ends in a dense layer, which Handful does not apply. '
            "The pooled vectors before that layer are used instead."
        )
    return checkpoint


def _read_files(folder: Path, config: EncoderConfig) -> Checkpoint:
    import onnx  # noqa: F401  (it teaches NumPy the bfloat16 in which some weights are stored)

    weights = {
        name: array.astype(np.float32, copy=False)
        for name, array in load_file(folder / WEIGHTS).items()
        if array.dtype.kind not in "iub"
    }
    architecture = json.loads((folder / CONFIG).read_bytes())
    return Checkpoint(
        config, architecture, (folder / TOKENIZER).read_text(encoding="utf-8"), weights
    )


def _optional_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _position_limit(folder: Path) -> int:
    config = _optional_json(folder / CONFIG)
    positions = config.get("max_position_embeddings", 512) - first_position(config)
    stated = _optional_json(folder / "tokenizer_config.json").get("model_max_length")
    return int(min(positions, stated or positions))


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin number their tokens from just after the padding index."""
    shifted = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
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


def _pooling(location: Location) -> str:
    settings = _optional_json(location.folder / "1_Pooling" / "config.json")
    modes = settings.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if settings.get(flag)
    ]
    mode = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    if mode not in _POOLINGS:
        raise HandfulError(
            f'The encoder "{location.name}" pools its tokens by "{mode}". Choose an encoder that '
            f"pools by one of: {', '.join(_POOLINGS)}."
        )
    return mode
