"""Any Transformers encoder, in PyTorch."""

from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from handful.encoding.checkpoint import Checkpoint, plain_names
from handful.errors import HandfulError, listed
from handful.model import Floats


def build_module(checkpoint: Checkpoint) -> Any:
    """The network with a copy of the checkpoint's weights. No code is run from the checkpoint."""
    name, config = checkpoint.reading.name, dict(checkpoint.config)
    model_type = config.pop("model_type", None)
    if model_type not in transformers.CONFIG_MAPPING:
        raise HandfulError(
            f'The encoder "{name}" has the architecture "{model_type}", which Transformers does '
            "not know. Upgrade Transformers, or choose another encoder."
        )
    # These could make Transformers fetch and run code.
    for key in ("auto_map", "attn_implementation", "_attn_implementation", "quantization_config"):
        config.pop(key, None)
    settings = transformers.AutoConfig.for_model(model_type, **config)
    text_encoders = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    family = text_encoders if type(settings) in text_encoders else transformers.MODEL_MAPPING
    # Initialising the parts that the checkpoint lacks must not move the caller's generator.
    with torch.random.fork_rng(devices=[]):
        module = family[type(settings)](settings).float()
    if getattr(module, "pooler", None) is not None:
        module.pooler = None
    weights = plain_names(checkpoint.weights, f"{module.base_model_prefix}.")
    loaded = module.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)
    tied = set(getattr(module, "all_tied_weights_keys", ()))
    if missing := [key for key in loaded.missing_keys if key not in tied]:
        raise HandfulError(
            f'The encoder "{name}" lacks the weights {listed(missing, 3)}. Download it again, or '
            "choose another encoder."
        )
    return module.eval()


class TorchNetwork:
    """Runs the architectures that the fast runtime has no graph for."""

    workers = 1  # PyTorch uses every core itself

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._module = build_module(checkpoint)

    def states(self, ids: NDArray[np.int64], lengths: NDArray[np.int32]) -> Floats:
        mask = torch.arange(ids.shape[1]) < torch.from_numpy(lengths)[:, None]
        with torch.inference_mode():
            output = self._module(input_ids=torch.from_numpy(ids), attention_mask=mask.long())
        states: Floats = output.last_hidden_state.numpy()
        return states
