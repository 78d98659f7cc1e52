"""What every encoder offers to training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from handful.encoding.checkpoint import Checkpoint
from handful.encoding.tokens import batches_by_length, padded

# On a CPU, padding costs as much as text, so a batch runs in pieces of like length.
_PIECE_TOKENS = 640


class TrainableEncoder(nn.Module):
    """Made from a checkpoint, whose tokenizer and pooling it keeps, and turned back into one."""

    width: int
    pretrained = True  # false where its weights start at random, and so need a higher rate

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.start = checkpoint

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """[B, T, d] for padded ids [B, T]."""
        raise NotImplementedError

    def weights(self) -> dict[str, Tensor]:
        return dict(self.state_dict())

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """Vectors [B, d] for each text's token ids."""
        budget = _PIECE_TOKENS if self.device.type == "cpu" else 2**31
        pieces = list(batches_by_length([len(row) for row in rows], budget))
        vectors = []
        for piece in pieces:
            ids, lengths = self.on_device([rows[at] for at in piece])
            vectors.append(pooled(self.states(ids, lengths), lengths, self.start.reading.pooling))
        joined = torch.cat(vectors)[np.argsort(np.concatenate(pieces))].float()
        return nn.functional.normalize(joined) if self.start.reading.normalise else joined

    def on_device(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        ids, lengths = (torch.from_numpy(array).long().to(self.device) for array in padded(rows))
        return ids, lengths

    def checkpoint(self) -> Checkpoint:
        weights = {
            name: tensor.detach().cpu().numpy().copy()
            for name, tensor in self.weights().items()
            if tensor.is_floating_point()
        }
        return replace(self.start, weights=weights)


def real_tokens(lengths: Tensor, width: int) -> Tensor:
    """[B, T], false on padding."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def pooled(states: Tensor, lengths: Tensor, pooling: str) -> Tensor:
    real = real_tokens(lengths, states.shape[1])[..., None]
    match pooling:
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
