"""Any Transformers encoder, in PyTorch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from torch import Tensor

from handful.core.batches import States, padded
from handful.core.checkpoint import DENSE, Checkpoint, inner_layer
from handful.core.errors import HandfulError, listed
from handful.neural.devices import thread_limit
from handful.neural.encoders.frozen_layers import SPLITTABLE, SplitTransformer
from handful.neural.encoders.trainable import TrainableEncoder, real_tokens


def build_module(checkpoint: Checkpoint) -> Any:
    """Build the network with a copy of the checkpoint's weights, running no code from it."""
    name, config = checkpoint.config.name, dict(checkpoint.architecture)
    model_type = config.pop("model_type", None)
    # Only plain text models are allowed. Others have parts that their configuration may download.
    text_encoders = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    text_families = (
        text_encoders,
        transformers.MODEL_FOR_MASKED_LM_MAPPING,
        transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    )
    config_type = (
        model_type in transformers.CONFIG_MAPPING and transformers.CONFIG_MAPPING[model_type]
    )
    if (
        not config_type
        or config_type.sub_configs
        or not any(config_type in family for family in text_families)
    ):
        raise HandfulError(
            f'The encoder "{name}" has the architecture "{model_type}", which Transformers does '
            "not know as a text encoder. Upgrade Transformers, or choose another encoder."
        )
    # These could make Transformers fetch and run code.
    for key in ("auto_map", "attn_implementation", "_attn_implementation", "quantization_config"):
        config.pop(key, None)
    settings = transformers.AutoConfig.for_model(model_type, **config)
    family = text_encoders if type(settings) in text_encoders else transformers.MODEL_MAPPING
    weights = {k: torch.tensor(v) for k, v in checkpoint.weights.items() if not k.startswith(DENSE)}
    # Initialising the parts that the checkpoint lacks must not move the caller's generator.
    with torch.random.fork_rng(devices=[]), _silence_loader():
        # Transformers' own loader knows the names under which each family's weights were published.
        module, loaded = family[type(settings)].from_pretrained(
            None, config=settings, state_dict=weights, dtype=torch.float32, output_loading_info=True
        )
    if getattr(module, "pooler", None) is not None:
        module.pooler = None
    if missing := sorted(key for key in loaded["missing_keys"] if not key.startswith("pooler.")):
        raise HandfulError(
            f'The encoder "{name}" lacks the weights {listed(missing, 3)}. Download it again, or '
            "choose another encoder."
        )
    return module.eval()


@contextmanager
def _silence_loader() -> Iterator[None]:
    """Hide the loader's progress bar, and its table of the weights that it did not need."""
    log = transformers.logging
    level, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(level)
        if bars:
            log.enable_progress_bar()


class TorchNetwork:
    """The network for architectures that have no ONNX graph, and for any on a GPU."""

    one_core = False

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu") -> None:
        self._module = build_module(checkpoint).to(device)
        self.backend = f"torch {torch.__version__} {transformers.__version__} {device}"
        self.batch_tokens = 1024 if device == "cpu" else 16384

    def states(self, ids: Sequence[Sequence[int]], threads: int) -> States:
        tokens, sizes = (torch.from_numpy(a).to(self._module.device) for a in padded(ids))
        mask = real_tokens(sizes, tokens.shape[1]).long()
        with torch.inference_mode(), thread_limit(threads):
            output = self._module(input_ids=tokens, attention_mask=mask, output_hidden_states=True)
        last = output.last_hidden_state.cpu().numpy()
        inner = output.hidden_states[inner_layer(len(output.hidden_states) - 1)].cpu().numpy()
        return States(list(last), list(inner) if inner.shape == last.shape else ())


class TrainableTransformer(TrainableEncoder):
    def __init__(self, checkpoint: Checkpoint, train_words: bool, trained_layers: int) -> None:
        super().__init__(checkpoint)
        self.network = build_module(checkpoint)
        self.network.get_input_embeddings().requires_grad_(train_words)
        self.state_width = self.network.config.hidden_size
        self._split = None
        if trained_layers >= 0 and self.network.config.model_type in SPLITTABLE:
            self._split = SplitTransformer(self.network, trained_layers, _states)
            self.caches_layers = True

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        if self._split is not None:
            return self._split.states(ids, lengths)
        return _states(self.network, lengths, input_ids=ids)

    def weights(self) -> dict[str, Tensor]:
        return dict(self.network.state_dict())


def _states(module: Any, lengths: Tensor, **inputs: Tensor) -> Tensor:
    (tensor,) = inputs.values()
    mask = real_tokens(lengths, tensor.shape[1]).long()
    if tensor.is_cuda and module.config.model_type == "bert":
        # Transformers waits for the GPU to check a plain mask, but not an additive one.
        mask = torch.where(mask.bool(), 0.0, -torch.inf)[:, None, None]
    states: Tensor = module(**inputs, attention_mask=mask).last_hidden_state
    return states
