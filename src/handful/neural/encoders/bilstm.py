"""The Bi-LSTM with context attention (Yang et al., 2016), over frozen word vectors.

With token states h [B, T, d]: u = tanh(W h + b), a = softmax over tokens of u·w, and v = Σ a h.
"""

import torch
from torch import Tensor, nn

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
        """Return each token's state times its attention, so that their sum is the text's vector."""
        states = run_lstm(self.lstm, self.dropout(self.words(ids)), lengths)
        return self.attention(states, lengths)[..., None] * states

    def attention(self, states: Tensor, lengths: Tensor) -> Tensor:
        return masked_softmax(self.context(self.attend(states).tanh())[..., 0], lengths)


def run_lstm(lstm: nn.LSTM, inputs: Tensor, lengths: Tensor) -> Tensor:
    """Run one bidirectional layer on [B, T, d], and return [B, T, 2h] with zeros on padding.

    The backward direction must start at each text's own end. Packing would do that, but it rules
    out the fused kernels, which are twice as fast on a CPU. So each text is reversed in place.
    """
    (count, width, _), device = inputs.shape, inputs.device
    texts = torch.arange(count, device=device)[:, None]
    mirrored = (lengths[:, None] - 1 - torch.arange(width, device=device)) % width
    with torch.autocast(device.type, enabled=False):  # Recurrences drift in half precision.
        forward = _one_direction(lstm, "l0", inputs.float())
        backward = _one_direction(lstm, "l0_reverse", inputs[texts, mirrored].float())
    states = torch.cat([forward, backward[texts, mirrored]], dim=2)
    return states * real_tokens(lengths, width)[..., None]


def _one_direction(lstm: nn.LSTM, direction: str, inputs: Tensor) -> Tensor:
    names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    separate = [getattr(lstm, f"{name}_{direction}") for name in names]
    # cuDNN needs the weights in one block of memory.
    block = torch.cat([each.flatten() for each in separate]).split(
        [each.numel() for each in separate]
    )
    weights = [part.view_as(each) for part, each in zip(block, separate, strict=True)]
    zeros = inputs.new_zeros(1, len(inputs), lstm.hidden_size)
    return torch.lstm(
        inputs,
        (zeros, zeros),
        weights,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
        batch_first=True,
    )[0]


def masked_softmax(scores: Tensor, lengths: Tensor) -> Tensor:
    return scores.masked_fill(~real_tokens(lengths, scores.shape[1]), -torch.inf).softmax(dim=1)
