from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import write_tiny_encoder
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from handful.core.tokenizer import TextTokenizer
from handful.encoders.architectures.bilstm import new_bilstm
from handful.encoders.opening import open_encoder
from handful.encoders.word_vectors import word_pieces_of
from handful.learning.checkpoints import open_checkpoint
from handful.neural.encoders.bilstm import run_lstm
from handful.neural.encoders.kinds import trainable

TEXTS = ["zinc", "the old sail is about pear", "oar keel", "\x00", "plum " * 25]


@pytest.fixture
def bilstm(tiny_encoder):
    return new_bilstm(word_pieces_of(open_checkpoint(tiny_encoder)), 6, 5, seed=0)


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken", "bilstm"])
def test_training_and_prediction_compute_the_same_vectors(pooling, tiny_encoder, bilstm):
    start = open_checkpoint(tiny_encoder)
    start = replace(start, config=replace(start.config, pooling=pooling))
    encoder = trainable(bilstm if pooling == "bilstm" else start).eval()
    expected = encoder(TextTokenizer(encoder.start)(TEXTS).ids).vectors.detach()
    vectors = open_encoder(encoder.checkpoint()).embed(TEXTS).features().vectors
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_attention_sums_to_one_and_padding_changes_nothing(bilstm):
    encoder = trainable(bilstm).eval()
    attention = encoder.attention(torch.randn(2, 4, 12), torch.tensor([4, 2]))
    torch.testing.assert_close(attention.sum(1), torch.ones(2))
    assert not attention[1, 2:].any()
    torch.testing.assert_close(encoder([[5, 6]]).vectors, encoder([[5, 6], [7] * 9]).vectors[:1])


def test_the_lstm_gives_the_states_and_gradients_of_a_packed_one():
    lstm = torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    inputs, lengths = torch.randn(3, 5, 3, requires_grad=True), torch.tensor([2, 5, 1])
    packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
    both = run_lstm(lstm, inputs, lengths), pad_packed_sequence(lstm(packed)[0], True)[0]
    torch.testing.assert_close(*both)
    leaves = [inputs, *lstm.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), leaves) for each in both))


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "mpnet"])
def test_frozen_layers_read_a_text_once_and_change_nothing(family, tmp_path):
    start = open_checkpoint(str(write_tiny_encoder(tmp_path, family, initializer_range=0.3)))
    tokens, split = TextTokenizer(start)(TEXTS).ids, trainable(start, trained_layers=1).eval()
    reads = []
    split.network.embeddings.register_forward_hook(lambda _, __, states: reads.append(len(states)))
    for rows in (tokens[:2], tokens, tokens):
        vectors = split(rows).vectors
    assert sum(reads) == len(tokens)
    torch.testing.assert_close(vectors, trainable(start).eval()(tokens).vectors, atol=5e-3, rtol=0)
    vectors.square().sum().backward()
    learning = [name for name, weights in split.named_parameters() if weights.grad is not None]
    assert learning
    assert all(".layer.1." in name for name in learning)
