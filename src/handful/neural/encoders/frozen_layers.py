"""A transformer whose lower layers are frozen, so that they read each text only once."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

# Past this many bytes, further texts are read again each time.
_CACHE_BYTES = 1_000_000_000
SPLITTABLE = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet")

Run = Callable[..., Tensor]  # from a network, lengths and its input to its last states


class SplitTransformer:
    """Two views of one network, which share its weights: the frozen part, and the part on top."""

    def __init__(self, network: Any, trained_layers: int, run: Run) -> None:
        home = "transformer" if network.config.model_type == "distilbert" else "encoder"
        stack = getattr(network, home)
        split = max(0, len(stack.layer) - trained_layers)
        self._lower = _view(network, **{home: _view(stack, layer=stack.layer[:split])})
        upper = _view(stack, layer=stack.layer[split:])
        self._upper = _view(network, embeddings=_AlreadyEmbedded(), **{home: upper})
        network.requires_grad_(False)
        upper.requires_grad_(True)
        self._lower.requires_grad_(False)  # MPNet's table of relative positions serves both parts
        self._run = run
        self._known: dict[tuple[int, ...], Tensor] = {}
        self._bytes = 0

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        rows = zip(ids.tolist(), lengths.tolist(), strict=True)
        keys = [tuple(row[:length]) for row, length in rows]
        found = {key: self._known[key] for key in keys if key in self._known}
        if new := [at for at, key in enumerate(keys) if key not in found]:
            self._lower.embeddings.eval()
            for layers in self._lower.modules():
                if isinstance(layers, nn.ModuleList):
                    layers.eval()
            with torch.no_grad():
                read = self._run(self._lower, lengths[new], input_ids=ids[new])
            for at, states in zip(new, read, strict=True):
                found[keys[at]] = kept = states[: len(keys[at])].to(torch.float16, copy=True)
                if self._bytes < _CACHE_BYTES:
                    self._known[keys[at]] = kept
                    self._bytes += kept.nbytes
        middle = pad_sequence([found[key] for key in keys], batch_first=True).float()
        return self._run(self._upper, lengths, inputs_embeds=middle)


class _AlreadyEmbedded(nn.Module):
    def forward(self, *inputs: Any, inputs_embeds: Tensor | None = None, **_: Any) -> Any:
        return inputs[1] if inputs_embeds is None else inputs_embeds  # DistilBERT passes it second


def _view(module: nn.Module, **children: nn.Module) -> Any:
    view = copy.copy(module)
    view._modules = {**module._modules, **children}
    return view
