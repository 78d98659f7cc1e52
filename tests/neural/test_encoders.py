from dataclasses import replace

import numpy as np
import pytest
import torch

from handful.encoding.bilstm import new_bilstm
from handful.encoding.tokens import TextTokenizer
from handful.encoding.word_vectors import word_pieces_of
from handful.neural.encoders.kinds import trainable
from handful.storage.folder import open_checkpoint
from handful.storage.kinds import network_encoder

TEXTS = ["zinc", "the old sail is about pear", "oar keel", "\x00", "plum " * 25]


@pytest.fixture
def bilstm(tiny_encoder):
    return new_bilstm(word_pieces_of(open_checkpoint(tiny_encoder)), 6, 5, seed=0)


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken", "bilstm"])
def test_training_and_prediction_compute_the_same_vectors(pooling, tiny_encoder, bilstm):
    start = open_checkpoint(tiny_encoder)
    start = replace(start, reading=replace(start.reading, pooling=pooling))
    encoder = trainable(bilstm if pooling == "bilstm" else start).eval()
    expected = encoder(TextTokenizer(encoder.start)(TEXTS).ids).vectors.detach()
    vectors = network_encoder(encoder.checkpoint()).encode(TEXTS).vectors
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_attention_sums_to_one_and_padding_changes_nothing(bilstm):
    encoder = trainable(bilstm).eval()
    attention = encoder.attention(torch.randn(2, 4, 12), torch.tensor([4, 2]))
    torch.testing.assert_close(attention.sum(1), torch.ones(2))
    assert not attention[1, 2:].any()
    torch.testing.assert_close(encoder([[5, 6]]).vectors, encoder([[5, 6], [7] * 9]).vectors[:1])
