"""Frozen word vectors, for the learners that work on them directly."""

import torch
from torch import Tensor, nn

from handful.core.checkpoint import WORDS, Checkpoint
from handful.neural.encoders.trainable import TrainableEncoder


class FrozenWords(TrainableEncoder):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.words = nn.Embedding.from_pretrained(torch.tensor(checkpoint.weights[WORDS]))
        self.state_width = self.words.embedding_dim

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        states: Tensor = self.words(ids)
        return states
