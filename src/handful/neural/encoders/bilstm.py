"""The Bi-LSTM with context attention (Yang et al., 2016), over frozen word vectors.

With token states h [B, T, d]: u = tanh(W h + b), a = softmax over tokens of u·w, and v = Σ a h.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from handful.core.checkpoint import WORDS, Checkpoint
from handful.neural.encoders.trainable import TrainableEncoder, real_tokens

_INPUT_DROPOUT = 0.5


class TrainableBiLstm(TrainableEncoder):
    pretrained = False

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        weights = {name: torch.tensor(array) for name, array in checkpoint.weights.items()}
        attention, self.state_width = weights["attend.weight"].shape
        self.words = nn.Embedding.from_pretrained(weights[WORDS])
        self.dropout = nn.Dropout(_INPUT_DROPOUT)
        self.lstm = nn.LSTM(
            self.words.embedding_dim, self.state_width // 2, batch_first=True, bidirectional=True
        )
        self.attend = nn.Linear(self.state_width, attention)
        self.context = nn.Linear(attention, 1, bias=False)
        self.load_state_dict(weights)

    def states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Each token's share of the text's vector, a h."""
        states = run_lstm(self.lstm, self.dropout(self.words(ids)), lengths)
        return self.attention(states, lengths)[..., None] * states

    def attention(self, states: Tensor, lengths: Tensor) -> Tensor:
        return masked_softmax(self.context(self.attend(states).tanh())[..., 0], lengths)


def run_lstm(lstm: nn.LSTM, inputs: Tensor, lengths: Tensor) -> Tensor:
    """Packed, so that the backward direction starts at each text's own end."""
    packed = pack_padded_sequence(inputs, lengths.cpu(), batch_first=True, enforce_sorted=False)
    with torch.autocast(inputs.device.type, enabled=False):  # recurrences drift in half precision
        states = lstm(packed.float())[0]
    return pad_packed_sequence(states, batch_first=True, total_length=inputs.shape[1])[0]


def masked_softmax(scores: Tensor, lengths: Tensor) -> Tensor:
    return scores.masked_fill(~real_tokens(lengths, scores.shape[1]), -torch.inf).softmax(dim=1)
