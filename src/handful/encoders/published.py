"""Reading an encoder as Transformers and sentence-transformers publish it."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from handful.core.arrays import Floats
from handful.core.checkpoint import DENSE, Checkpoint, EncoderConfig, first_position
from handful.core.errors import HandfulError, listed
from handful.encoders.hub import CONFIG, TOKENIZER, WEIGHTS, Location
from handful.encoders.views import ACTIVATIONS, POOLINGS

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean",  # It has the same direction as the mean.
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
    "pooling_mode_weightedmean_tokens": "weightedmean",
}
# E5 encoders were trained with this prefix, and their files do not say so.
_E5_NAME, _E5_PREFIX = re.compile(r"(^|[/_-])e5([_-]|$)", re.IGNORECASE), "query: "


def read_published(location: Location) -> Checkpoint:
    """Read a Transformers or sentence-transformers folder, and follow all that it says."""
    folder = location.folder
    try:
        modules = _modules(location)
        module_config = _optional_json(folder / "sentence_bert_config.json")
        pooling = _optional_json(modules["Pooling"][0] / CONFIG) if modules["Pooling"] else {}
        model_config = _optional_json(folder / "config_sentence_transformers.json")
        prompt = (model_config.get("prompts") or {}).get(model_config.get("default_prompt_name"))
        prefix = prompt or (_E5_PREFIX if _E5_NAME.search(location.name) else "")
        dense = [_dense_layer(location, path) for path in modules["Dense"]]
        limit = module_config.get("max_seq_length") or _position_limit(folder)
        config = EncoderConfig(
            name=location.name,
            revision=location.revision,
            max_tokens=min(limit, location.max_tokens or limit),
            pooling=_pooling(location, pooling),
            pooling_stated=bool(modules["Pooling"]),
            normalise=bool(modules["Normalize"]),
            lower_case=module_config.get("do_lower_case", False),
            prefix=prefix,
            names_emoji=True,
            skips_prefix=not pooling.get("include_prompt", True),
            dense=[activation for activation, _ in dense],
            width=model_config.get("truncate_dim") or 0,
            languages=location.languages(),
        )
        checkpoint = read_files(folder, config)
    except (OSError, UnicodeError, json.JSONDecodeError, SafetensorError) as error:
        raise HandfulError(
            f"The encoder in {folder} cannot be read ({error}). Delete it and download it again."
        ) from error
    weights = dict(checkpoint.weights)
    for at, (_, arrays) in enumerate(dense):
        weights |= {f"{DENSE}.{at}.{name}": array for name, array in arrays.items()}
    return replace(checkpoint, weights=weights)


def read_files(folder: Path, config: EncoderConfig) -> Checkpoint:
    """Read the architecture, the tokenizer and the weights in a folder."""
    architecture = json.loads((folder / CONFIG).read_bytes())
    tokenizer = (folder / TOKENIZER).read_text(encoding="utf-8")
    return Checkpoint(config, architecture, tokenizer, _weights(folder / WEIGHTS))


def _weights(path: Path) -> dict[str, Floats]:
    """Read a file's floating-point arrays as float32."""
    with safe_open(path, "numpy") as file:
        if any(file.get_slice(name).get_dtype() == "BF16" for name in file.keys()):  # noqa: SIM118
            import ml_dtypes  # noqa: F401  (it teaches NumPy that type, and is slow to import)
    return {
        name: array.astype(np.float32, copy=False)
        for name, array in load_file(path).items()
        if array.dtype.kind not in "iub"
    }


def _modules(location: Location) -> defaultdict[str, list[Path]]:
    """Map each kind of step in modules.json, such as "Pooling", to the folders of those steps."""
    modules = _optional_json(location.folder / "modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    steps = " ".join(kind for kind in kinds if kind != "Dropout")
    if kinds and not re.fullmatch("Transformer Pooling( Dense)*( Normalize)?", steps):
        raise _refusal(location, f"has the steps {listed(kinds)}, which Handful cannot follow")
    folders = defaultdict(list)
    for kind, module in zip(kinds, modules, strict=True):
        folders[kind].append(location.folder / module["path"])
    return folders


def _dense_layer(location: Location, folder: Path) -> tuple[str, dict[str, Floats]]:
    """Return the activation and the arrays of the dense layer in this folder."""
    settings = _optional_json(folder / CONFIG)
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2].capitalize()
    if not (folder / WEIGHTS).is_file():
        raise _refusal(location, f"has no {WEIGHTS} for its dense layer {folder.name}")
    weights = _weights(folder / WEIGHTS)
    pooled = settings.get("module_input_name", "sentence_embedding") == "sentence_embedding"
    if activation not in ACTIVATIONS or settings.get("use_residual") or not pooled:
        raise _refusal(location, f"has a dense layer of a kind that Handful lacks ({folder.name})")
    weight = weights["linear.weight"]
    return activation, {"weight": weight, "bias": weights.get("linear.bias", 0 * weight[:, 0])}


def _refusal(location: Location, reason: str) -> HandfulError:
    return HandfulError(f'The encoder "{location.name}" {reason}. Choose another encoder.')


def _optional_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _position_limit(folder: Path) -> int:
    """Return the most tokens that both the network and its tokenizer allow."""
    config = _optional_json(folder / CONFIG)
    positions = config.get("max_position_embeddings", 512) - first_position(config)
    stated = _optional_json(folder / "tokenizer_config.json").get("model_max_length")
    return int(min(positions, stated or positions))


def _pooling(location: Location, settings: Mapping[str, Any]) -> str:
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if settings.get(flag)]
    modes = settings.get("pooling_mode") or flagged
    mode = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    if mode not in POOLINGS:
        raise HandfulError(
            f'The encoder "{location.name}" pools its tokens by "{mode}". Choose an encoder that '
            f"pools by one of: {', '.join(POOLINGS)}."
        )
    return mode
