"""The base class of the encoders that can be trained, and the tensors that they return."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from handful.core.arrays import Indices
from handful.core.batches import batches_by_length, entity_weights, padded
from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Features
from handful.neural.devices import to_device

# On a CPU, padding costs as much as text, so a batch runs in pieces of like length.
_PIECE_TOKENS = 640


@dataclass(frozen=True)
class Texts:
    """B texts as tensors. Only a learner that looks at tokens gets their ids and states."""

    vectors: Tensor  # [B, d]
    ids: Sequence[Tensor] = ()  # [T] for each text
    states: Sequence[Tensor] = ()  # [T, state width] for each text

    @classmethod
    def of(cls, encoded: Features, device: torch.device) -> "Texts":
        # All texts are copied at once, since a GPU makes the caller wait for each copy.
        sizes = [len(tokens.ids) for tokens in encoded.tokens]
        joined = (np.concatenate(each) for each in zip(*encoded.tokens, strict=True))
        parts = [torch.as_tensor(array, device=device).split(sizes) for array in joined]
        return cls(torch.tensor(encoded.vectors, device=device), *parts)

    def __len__(self) -> int:
        return len(self.vectors)

    def select(self, rows: Sequence[int]) -> "Texts":
        ids = [self.ids[at] for at in rows] if self.ids else ()
        states = [self.states[at] for at in rows] if self.states else ()
        places = to_device(np.array(rows, dtype=np.int64), self.vectors.device)
        return Texts(self.vectors[places], ids, states)

    def padded(self) -> tuple[Tensor, Tensor, Tensor]:
        """Return the ids [B, T], the states [B, T, state width] and the lengths [B]."""
        lengths = to_device([len(ids) for ids in self.ids], self.vectors.device)
        ids = pad_sequence(list(self.ids), batch_first=True)
        return ids, pad_sequence(list(self.states), batch_first=True), lengths


class TrainableEncoder(nn.Module):
    """An encoder that is made from a checkpoint, and turned back into one after training.

    It keeps the checkpoint's tokenizer and pooling.
    """

    state_width: int
    pretrained = True  # false where its weights start at random, and so need a higher rate
    caches_layers = False  # true where its lower layers are frozen, and read each text once

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.start = checkpoint

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Return the token states [B, T, d] for padded ids [B, T]."""
        raise NotImplementedError

    def weights(self) -> dict[str, Tensor]:
        return dict(self.state_dict())

    @property
    def width(self) -> int:
        return self.state_width * (2 if self.start.config.pool_entities else 1)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, rows: Sequence[Sequence[int]], keep_states: bool = False) -> Texts:
        """Encode texts, each given as its token ids."""
        budget = _PIECE_TOKENS if self.device.type == "cpu" else 2**16
        pieces = list(batches_by_length([len(row) for row in rows], budget))
        vectors, all_ids, all_states = [], [], []
        for piece in pieces:
            ids, sizes = padded([rows[at] for at in piece])
            on_device, lengths = (to_device(array, self.device).long() for array in (ids, sizes))
            states = self.states(on_device, lengths).float()
            vectors.append(self._pool(ids, sizes, states, lengths))
            if keep_states:
                all_ids += [row[:size] for row, size in zip(on_device, sizes, strict=True)]
                all_states += [row[:size] for row, size in zip(states, sizes, strict=True)]
        joined = torch.cat(vectors).float()
        joined = nn.functional.normalize(joined) if self.start.config.normalise else joined
        given_order = np.argsort(np.concatenate(pieces)).tolist()
        return Texts(joined, all_ids, all_states).select(given_order)

    def _pool(self, ids: Indices, sizes: Indices, states: Tensor, lengths: Tensor) -> Tensor:
        config = self.start.config
        real = real_tokens(lengths, states.shape[1])[..., None]
        match config.pooling:
            case _ if config.pool_entities:
                weights = entity_weights(ids, sizes, config.first_marker)
                return (to_device(weights, states.device) @ states).flatten(1)
            case "cls":
                return states[:, 0]
            case "lasttoken":
                return states[torch.arange(len(states)), lengths - 1]
            case "max":
                return states.masked_fill(~real, -torch.inf).amax(dim=1)
            case "sum":
                return (states * real).sum(dim=1)
            case _:
                return (states * real).sum(dim=1) / lengths[:, None]

    def checkpoint(self) -> Checkpoint:
        weights = {
            name: tensor.detach().cpu().numpy().copy()
            for name, tensor in self.weights().items()
            if tensor.is_floating_point()
        }
        return replace(self.start, weights=weights)


def real_tokens(lengths: Tensor, width: int) -> Tensor:
    """Return a mask [B, T] that is false on padding."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]
