"""The choice of the PyTorch encoder that trains a checkpoint."""

from handful.core.checkpoint import Checkpoint
from handful.neural.encoders.bilstm import TrainableBiLstm
from handful.neural.encoders.trainable import TrainableEncoder
from handful.neural.encoders.transformer import TrainableTransformer
from handful.neural.encoders.words import FrozenWords


def trainable(
    checkpoint: Checkpoint, train_words: bool = False, trained_layers: int = -1
) -> TrainableEncoder:
    """Build the encoder. A transformer trains its top `trained_layers`, or all of them for -1."""
    if checkpoint.kind == "bilstm":
        return TrainableBiLstm(checkpoint)
    if checkpoint.kind == "words":
        return FrozenWords(checkpoint)
    return TrainableTransformer(checkpoint, train_words, trained_layers)
