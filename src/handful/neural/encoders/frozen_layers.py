"""A transformer whose lower layers are frozen, so that they read each text only once."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

# The most bytes of cached states. Texts that do not fit are read again each time.
_CACHE_BYTES = 1_000_000_000
SPLITTABLE = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet")

# It takes a network, the texts' lengths and the network's input, and gives the last states.
Run = Callable[..., Tensor]


class SplitTransformer:
    """Two views of one network, which share its weights: the frozen part, and the part on top."""

    def __init__(self, network: Any, trained_layers: int, run: Run) -> None:
        stack_name = "transformer" if network.config.model_type == "distilbert" else "encoder"
        stack = getattr(network, stack_name)
        split = max(0, len(stack.layer) - trained_layers)
        self._lower = _view(network, **{stack_name: _view(stack, layer=stack.layer[:split])})
        upper = _view(stack, layer=stack.layer[split:])
        self._upper = _view(network, embeddings=_AlreadyEmbedded(), **{stack_name: upper})
        network.requires_grad_(False)
        upper.requires_grad_(True)
        # MPNet's table of relative positions belongs to both parts, and must stay frozen.
        self._lower.requires_grad_(False)
        self._run = run
        self._cache: dict[tuple[int, ...], Tensor] = {}
        self._bytes = 0

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Return the last states. The frozen part runs only on texts that are not cached."""
        rows = zip(ids.tolist(), lengths.tolist(), strict=True)
        keys = [tuple(row[:length]) for row, length in rows]
        by_key = {key: self._cache[key] for key in keys if key in self._cache}
        if uncached := [at for at, key in enumerate(keys) if key not in by_key]:
            self._lower.embeddings.eval()
            for layers in self._lower.modules():
                if isinstance(layers, nn.ModuleList):
                    layers.eval()
            with torch.no_grad():
                lower_states = self._run(self._lower, lengths[uncached], input_ids=ids[uncached])
            for at, states in zip(uncached, lower_states, strict=True):
                by_key[keys[at]] = halved = states[: len(keys[at])].to(torch.float16, copy=True)
                if self._bytes < _CACHE_BYTES:
                    self._cache[keys[at]] = halved
                    self._bytes += halved.nbytes
        middle = pad_sequence([by_key[key] for key in keys], batch_first=True).float()
        return self._run(self._upper, lengths, inputs_embeds=middle)


class _AlreadyEmbedded(nn.Module):
    """A stand-in for the embeddings, which passes on the frozen part's states unchanged."""

    def forward(self, *inputs: Any, inputs_embeds: Tensor | None = None, **_: Any) -> Any:
        # DistilBERT passes the states as the second positional argument.
        return inputs[1] if inputs_embeds is None else inputs_embeds


def _view(module: nn.Module, **children: nn.Module) -> Any:
    """Return a shallow copy of a module, with some of its children replaced."""
    view = copy.copy(module)
    view._modules = {**module._modules, **children}
    return view
