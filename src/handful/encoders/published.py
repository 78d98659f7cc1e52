"""Reading an encoder as Transformers and sentence-transformers publish it."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from handful.core.checkpoint import Checkpoint, EncoderConfig, first_position
from handful.core.errors import HandfulError
from handful.core.notices import warn
from handful.encoders.hub import CONFIG, TOKENIZER, WEIGHTS, Location
from handful.encoders.views import POOLINGS

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean",  # the same direction as the mean
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
    "pooling_mode_weightedmean_tokens": "weightedmean",
}
# E5 encoders were trained with this prefix, and their files do not say so.
_E5_NAME, _E5_PREFIX = re.compile(r"(^|[/_-])e5([_-]|$)", re.IGNORECASE), "query: "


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
        checkpoint = read_files(folder, config)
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


def read_files(folder: Path, config: EncoderConfig) -> Checkpoint:
    with safe_open(folder / WEIGHTS, "numpy") as file:
        if any(file.get_slice(name).get_dtype() == "BF16" for name in file.keys()):  # noqa: SIM118
            import ml_dtypes  # noqa: F401  (it teaches NumPy that type, and is slow to import)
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


def _pooling(location: Location) -> str:
    settings = _optional_json(location.folder / "1_Pooling" / "config.json")
    modes = settings.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if settings.get(flag)
    ]
    mode = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    if mode not in POOLINGS:
        raise HandfulError(
            f'The encoder "{location.name}" pools its tokens by "{mode}". Choose an encoder that '
            f"pools by one of: {', '.join(POOLINGS)}."
        )
    return mode
