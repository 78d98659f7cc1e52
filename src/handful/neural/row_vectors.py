"""The sources of the trainer's vectors: an encoder in training, or vectors that are fixed."""

import numpy as np
from torch import Tensor, nn

from handful.core.arrays import Indices
from handful.neural.devices import mixed_precision, to_device
from handful.neural.encoders.trainable import TrainableEncoder
from handful.neural.training_set import random_crop


class RowVectors(nn.Module):
    """A source of vectors. Called on indices into the training set [B], it returns [B, d]."""

    width: int
    pretrained = True  # as in `TrainableEncoder`

    def all_rows(self) -> Tensor:
        """Return the vectors [n, d] of all the rows, from texts that are not cropped."""
        raise NotImplementedError


class FixedRows(RowVectors):
    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self._vectors, self.width = vectors, vectors.shape[1]

    def forward(self, rows: Indices) -> Tensor:
        return self._vectors[to_device(rows, self._vectors.device)]

    def all_rows(self) -> Tensor:
        return self._vectors


class EncodedRows(RowVectors):
    def __init__(
        self,
        encoder: TrainableEncoder,
        tokens: list[list[int]],
        crop: int,
        random: np.random.Generator,
    ) -> None:
        super().__init__()
        self.encoder, self.width, self.pretrained = encoder, encoder.width, encoder.pretrained
        self._tokens, self._crop, self._random = tokens, crop, random

    def forward(self, rows: Indices) -> Tensor:
        tokens = [random_crop(self._tokens[row], self._crop, self._random) for row in rows]
        with mixed_precision(self.encoder.device):
            vectors: Tensor = self.encoder(tokens).vectors
        return vectors

    def all_rows(self) -> Tensor:
        vectors: Tensor = self.encoder(self._tokens).vectors
        return vectors
